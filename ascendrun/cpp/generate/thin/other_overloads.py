"""Overloads that the vendor has beside simulated ones, and the names that their declarations bring."""

from ascendrun.cpp.generate.thin.form import declaration, unsimulated

_DST, _SRC = "const LocalTensor<T>&", "const LocalTensor<U>&"

declaration("BinaryConfig", "namespace AscendC { struct BinaryConfig { int8_t scalarTensorIndex = 1; }; }")
declaration("DEFAULT_BINARY_CONFIG", "namespace AscendC { inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG; }")
declaration(
    "defaultGatherMaskMode",
    "namespace AscendC { constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2; }",
)

unsimulated(
    "DataCopy",
    f"{_DST}, {_SRC}, const DataCopyParams&, const DataCopyEnhancedParams&",
    "DataCopy between two types with DataCopyEnhancedParams",
    "typename T, typename U, bool = true",
)
for _name in ("GetReduceRepeatMaxMinSpr", "GetReduceMaxMinCount"):
    unsimulated(_name, "T&", f"{_name} without an index")

_ON_950 = "std::enable_if_t<::ascendrun::thin::is_950<T>, bool> = true"
for _name in ("Adds", "Subs", "Muls", "Divs", "Maxs", "Mins", "Ands", "Ors"):
    unsimulated(
        _name,
        f"{_DST}, const U&, {_DST}, int32_t",
        f"{_name} with its scalar first, or in a tensor",
        f"typename T, bool isSetMask = true, typename U, {_ON_950}",
    )
for _scratch in ("", ", const LocalTensor<uint8_t>&"):
    for _operands in (_DST, f"const LocalTensor<uint32_t>&, {_DST}", f"{_SRC}, {_DST}, {_SRC}"):
        _types = "typename T" + ", typename U" * (_SRC in _operands)
        unsimulated(
            "Sort",
            f"{_DST}, {_operands}{_scratch}, uint32_t",
            "the 950's Sort with a count",
            f"{_types}, bool isReuseSource = false",
        )
unsimulated(
    "AscendQuant",
    f"::ascendrun::Like<{_DST}>, ::ascendrun::Like<{_SRC}>, const Rest&...",
    "AscendQuant with the type of its result as a template argument",
    f"typename T, typename U, bool isReuseSource = false, typename... Rest, {_ON_950}",
)
