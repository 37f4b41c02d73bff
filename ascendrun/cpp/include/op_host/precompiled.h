// What is compiled once for all sources: the core, and the standard headers that most projects add to it.
#include <cinttypes>
#include <climits>
#include <cmath>
#include <numeric>
#include <sstream>

#include "core.h"

// Nearly every source uses these. The support object has their code.
extern template class std::vector<ge::DataType>;
extern template class std::vector<ge::Format>;
