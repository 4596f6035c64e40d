// Precompiled for every test.
#ifndef TOOLS_BUILD_TEST_PCH_H_
#define TOOLS_BUILD_TEST_PCH_H_

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/build/base_pch.h"

#endif  // TOOLS_BUILD_TEST_PCH_H_
