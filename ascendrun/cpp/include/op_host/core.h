// What any of the framework's headers brings in, as they all include each other.
#pragma once
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "op_def.h"
#include "platform.h"
#include "securec.h"
#include "tiling_class.h"
