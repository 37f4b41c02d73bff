// Writes down each case as it begins and ends, for suite/unit_tests/record.py. The file outlives a crash.
#pragma once
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

namespace ascendrun {

class TestRecorder : public testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo& test) override { write("begin", test); }

    void OnTestEnd(const testing::TestInfo& test) override
    {
        write(test.result()->Failed() ? "failed" : test.result()->Skipped() ? "skipped" : "passed", test);
    }

    static void write(const char* event, const testing::TestInfo& test)
    {
        if (std::FILE* record = std::fopen(std::getenv("ASCENDRUN_TEST_RECORD"), "a")) {
            std::fprintf(record, "%s\t%s.%s\n", event, test.test_suite_name(), test.name());
            std::fclose(record);
        }
    }
};

inline const bool records_tests = (testing::UnitTest::GetInstance()->listeners().Append(new TestRecorder), true);

}  // namespace ascendrun
