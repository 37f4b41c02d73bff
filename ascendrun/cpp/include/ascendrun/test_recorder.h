// Writes down each case and each failed command, for suite/unit_tests/record.py. The file outlives a crash.
#pragma once
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

extern "C" char** environ;

namespace ascendrun {

inline void record(const char* event, std::string facts)
{
    for (char& each : facts) each = each == '\n' ? ' ' : each;
    if (std::FILE* file = std::fopen(std::getenv("ASCENDRUN_TEST_RECORD"), "a")) {
        std::fprintf(file, "%s\t%s\n", event, facts.c_str());
        std::fclose(file);
    }
}

class TestRecorder : public testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo& test) override { write("begin", test); }

    void OnTestEnd(const testing::TestInfo& test) override
    {
        write(test.result()->Failed() ? "failed" : test.result()->Skipped() ? "skipped" : "passed", test);
    }

    static void write(const char* event, const testing::TestInfo& test)
    {
        record(event, std::string(test.test_suite_name()) + "." + test.name());
    }
};

inline const bool records_tests = (testing::UnitTest::GetInstance()->listeners().Append(new TestRecorder), true);

}  // namespace ascendrun

// Tests drop its result, so nothing else would tell of a command that failed before its script began.
extern "C" int system(const char* command)
{
    if (!command) return 1;
    const char* words[] = {"sh", "-c", command, nullptr};
    pid_t shell;
    int status = -1;
    if (!posix_spawn(&shell, "/bin/sh", nullptr, nullptr, const_cast<char**>(words), environ)) {
        while (waitpid(shell, &status, 0) < 0 && errno == EINTR) {}
    }
    if (status) ascendrun::record("command", command);
    return status;
}
