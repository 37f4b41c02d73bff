"""Constants and traits that lie inside the vendor's headers, and that published operators lean on.

Many sources define the same names, so these are declared only where a source does not.
"""

from ascendrun.cpp.generate.thin.form import declaration

_KIB = 1024
_CONSTANTS = {
    "uint8_t": {
        "B8_BYTE_SIZE": 1,
        "B64_BYTE_SIZE": 8,
        "B16_DATA_NUM_PER_BLOCK": 16,
        "B32_DATA_NUM_PER_BLOCK": 8,
        "ONE_FOURTH_DEFAULT_REPEAT_STRIDE": 2,
        "DEFAULT_DATA_COPY_NBURST": 1,
        "DEFAULT_DATA_COPY_STRIDE": 0,
    },
    "int32_t": {
        "B16_DATA_NUM_PER_REPEAT": 128,
        "B32_DATA_NUM_PER_REPEAT": 64,
        "DEFAULT_BLOCK_SIZE": 256,
        "HALF_FACTOR": 2,
    },
    "uint32_t": {
        "BRCB_BROADCAST_NUMBER": 8,
        "CACHE_LINE_SIZE": 64,
        "INT4_BIT_NUM": 4,
        "TMP_UB_SIZE": 8 * _KIB,
        "TOTAL_L0A_SIZE": 64 * _KIB,
        "TOTAL_L0B_SIZE": 64 * _KIB,
        "F32_INF": 0x7F800000,
        "F32_NEG_INF": 0xFF800000,
        "F32_NAN": 0x7FC00000,
    },
    "size_t": {"RESERVED_WORKSPACE": 16 * _KIB * _KIB},
}
# The type, the value on A2, and that on the 950.
_BY_CHIP = {
    "TOTAL_UB_SIZE": ("uint32_t", 192 * _KIB, 248 * _KIB),
    "TOTAL_VEC_LOCAL_SIZE": ("int32_t", 184 * _KIB, 248 * _KIB),
    "TMP_UB_OFFSET": ("uint32_t", 184 * _KIB, 248 * _KIB),
    "TOTAL_L1_SIZE": ("uint32_t", 512 * _KIB - 128, 512 * _KIB),
    "TOTAL_L0C_SIZE": ("uint32_t", 128 * _KIB, 256 * _KIB),
}
# TopK's header leaves these at global scope.
_NUMBERS = {"TWO": 2, "THREE": 3, "FOUR": 4, "FIVE": 5, "SIX": 6, "SEVEN": 7, "EIGHT": 8, "NINE": 9}
_NUMBERS |= {"TWELVE": 12, "SIXTEEN": 16, "THIRTY_TWO": 32}
_TRAITS = {
    "SizeOfBits": """template <typename T> struct SizeOfBits {
        static constexpr uint32_t value = std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T); };""",
    "BoolInst": "template <bool Value> struct BoolInst : std::bool_constant<Value> { using Type = BoolInst; };",
    "TrueType": "using TrueType = BoolInst<true>;",
    "FalseType": "using FalseType = BoolInst<false>;",
}

for kind, values in _CONSTANTS.items():
    for name, value in values.items():
        declaration(name, f"namespace AscendC {{ constexpr {kind} {name} = {value}; }}")
for name, (kind, on_a2, on_950) in _BY_CHIP.items():
    chosen = f"::ascendrun::thin::is_950<void> ? {on_950} : {on_a2}"
    declaration(name, f"namespace AscendC {{ constexpr {kind} {name} = {chosen}; }}")
for name, value in _NUMBERS.items():
    declaration(name, f"constexpr uint32_t {name} = {value};")
for name, text in _TRAITS.items():
    declaration(name, f"namespace AscendC {{ {text} }}")
# The vendor's compiler has it, for tilings that are known at compile time.
declaration(
    "convert_from_bytes",
    """template <typename T> constexpr T convert_from_bytes(const uint8_t* bytes) {
        struct { uint8_t bytes[sizeof(T)]; } copy{};
        for (size_t i = 0; i < sizeof(T); ++i) copy.bytes[i] = bytes[i];
        return __builtin_bit_cast(T, copy); }""",
)
