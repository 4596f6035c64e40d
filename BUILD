exports_files([
    "LICENSE",
    "bazelw",
    "configure.py",
])
