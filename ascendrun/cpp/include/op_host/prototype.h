// An operator's prototype for graphs. It repeats the OpDef, which is what counts, so it declares nothing.
#pragma once
#include "core.h"

namespace ascendrun {

struct Prototype {
    Prototype line() const { return {}; }
};

}  // namespace ascendrun

#define REG_OP(Operator) static const auto ASCENDRUN_UNIQUE = ::ascendrun::Prototype()
#define INPUT(...) line()
#define OPTIONAL_INPUT(...) line()
#define DYNAMIC_INPUT(...) line()
#define OUTPUT(...) line()
#define DYNAMIC_OUTPUT(...) line()
#define ATTR(...) line()
#define REQUIRED_ATTR(...) line()
#define DATATYPE(...) line()
#define OP_END_FACTORY_REG(Operator) line();
