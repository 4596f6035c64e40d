exports_files(["attention.hlo"])
