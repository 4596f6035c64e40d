import tempfile
import unittest
from collections import Counter
from pathlib import Path

from tools.build.ci_summary import add_steps, count_cases


def count(xml):
    report = Path(tempfile.mkdtemp(), "test.xml")
    report.write_text(xml)
    return count_cases([report])


class CiSummaryTest(unittest.TestCase):
    def test_counts_each_kind_of_case(self):
        counts = count("""<testsuites><testsuite>
            <testcase/> <testcase status="notrun"/> <testcase><skipped/></testcase>
            <testcase><failure/><failure/></testcase> <testcase><error/></testcase>
        </testsuite></testsuites>""")
        self.assertEqual(counts, {"passed": 1, "skipped": 2, "failed": 2})

    def test_an_empty_or_broken_report_is_a_failure(self):
        self.assertEqual(count("<testsuite/>"), {"failed": 1})
        self.assertEqual(count("<testsuite"), {"failed": 1})

    def test_each_lint_check_counts_once(self):
        counts = add_steps(Counter(passed=5), {"tests": 0, "ruff": 0, "mypy": 1})
        self.assertEqual(counts, {"passed": 6, "failed": 1})

    def test_a_broken_build_fails_even_if_every_case_passed(self):
        self.assertEqual(add_steps(Counter(passed=5), {"tests": 1})["failed"], 1)
        self.assertEqual(add_steps(Counter(failed=2), {"tests": 3})["failed"], 2)
        self.assertEqual(add_steps(Counter(), {"tests": 0})["failed"], 1)
