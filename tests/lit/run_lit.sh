#!/usr/bin/env bash
# Runs lit for Bazel. Its --test_filter is a regular expression over paths.
set -eu
PATH="$PWD/xla/tools:$PWD/$(dirname "$2"):$PATH"
exec "$1" -B "$2" --verbose --order=lexical \
  --filter="${TESTBRIDGE_TEST_ONLY:-.}" \
  --xunit-xml-output="$XML_OUTPUT_FILE" tests/lit
