#include <gtest/gtest.h>

#include "tiling_case_executor.h"

TEST(ScaleTiling, refuses_nothing) { ExecuteTestCase(gert::TilingContextPara("Scale", {}, {}), ge::GRAPH_FAILED); }
