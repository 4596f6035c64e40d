"""Runs one file of unittest cases for Bazel, and reports each case in its XML."""

import importlib
import os
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree


def _write_xml(names: list[str], result: unittest.TestResult, path: str) -> None:
    suite = ElementTree.Element("testsuite")
    cases = {
        name: ElementTree.SubElement(suite, "testcase", name=name) for name in names
    }
    outcomes = {"failure": result.failures + result.errors, "skipped": result.skipped}
    for tag, tests in outcomes.items():
        for test, text in tests:
            name = getattr(test, "test_case", test).id()  # A subtest names its parent.
            if name not in cases:  # A fixture such as setUpClass.
                cases[name] = ElementTree.SubElement(suite, "testcase", name=name)
            ElementTree.SubElement(cases[name], tag).text = text
    ElementTree.ElementTree(suite).write(path, encoding="utf-8")


def main() -> int:
    source = Path(sys.argv[1]).absolute()
    sys.path[:1] = [str(source.parent), str(Path.cwd())]
    tempfile.tempdir = os.environ["TEST_TMPDIR"]
    loader = unittest.TestLoader()
    if pattern := os.environ.get("TESTBRIDGE_TEST_ONLY"):  # Bazel's --test_filter.
        loader.testNamePatterns = [f"*{pattern}*"]
    suite = loader.loadTestsFromModule(importlib.import_module(source.stem))
    names = [
        test.id()
        for group in suite
        if isinstance(group, unittest.TestSuite)
        for test in group
        if isinstance(test, unittest.TestCase)
    ]
    result = unittest.TextTestRunner(verbosity=2).run(suite)
    _write_xml(names, result, os.environ["XML_OUTPUT_FILE"])
    return 0 if names and result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
