"""The kernel's own tiling function for SoftmaxFlashV2. Kernels call it in constant expressions, so C++ has to do it."""

from ascendrun.cpp.generate.thin.form import declaration

declaration(
    "SoftMaxFlashV2TilingFunc",
    """
    namespace AscendC {
    constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(
        const SoftMaxShapeInfo& shape, uint32_t typeSize, uint32_t sumTypeSize, uint32_t scratchBytes, bool = false,
        bool isBasicBlock = false, bool isNz = false, bool isWithoutBroadcast = false)
    {
        const uint32_t m = shape.srcM, k = shape.srcK, lanes = 32 / sumTypeSize;
        const bool isBasic = isBasicBlock && !isNz && k % 64 == 0 && m % 8 == 0;
        const uint32_t widened = typeSize == 4 ? 0 : isBasic ? k : k + lanes;
        const uint32_t fitting = scratchBytes / 4 / (isNz ? 48 + k : 64 + lanes + widened);
        const uint32_t group = isWithoutBroadcast ? 32 / typeSize : 8;
        uint32_t rows = fitting < m ? fitting : m;
        if (isBasic && rows > 8) {
            for (rows -= rows % 8; m % rows;) rows -= 8;
            while (rows * k >= 256 * 64) rows /= 2;
        }
        if (rows < m && rows > group) rows -= rows % group;
        const uint32_t passes = rows ? m / rows : 0, tail = rows ? m % rows : 0;
        return {m, k, m * k, m, lanes, m * lanes, rows, k, rows * k, rows, lanes, rows * lanes,
                passes, tail, tail * k, tail * lanes};
    }
    }
    """,
)
