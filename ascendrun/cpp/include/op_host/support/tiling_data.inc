// The buffer that a tiling function fills, the macro classes that it fills it from, and template keys.
#include <sys/mman.h>

#include "template_key.h"

namespace ascendrun {

constexpr size_t kTilingBytes = 256 << 10;

// Unmapped memory follows it, so that a write past its end is caught at its line.
static uint8_t* tiling_buffer()
{
    static uint8_t* buffer;
    if (!buffer) {
        constexpr size_t fence = 16 << 20;
        buffer = static_cast<uint8_t*>(mmap(nullptr, kTilingBytes + fence, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0));
        mprotect(buffer, kTilingBytes, PROT_READ | PROT_WRITE);
        past_tiling_buffer = {reinterpret_cast<char*>(buffer) + kTilingBytes, fence};
    }
    return buffer;
}

void note_tiling_struct(const char* signature) { host_call("holds_struct", signature); }

// The value's place among those that a UINT field declares, or -1.
static int64_t index_in(const KeyField& field, uint64_t value)
{
    const uint64_t *next = field.numbers.begin(), form = *next++;
    int64_t index = 0;
    for (uint64_t ranges = form == ASCENDC_TPL_UI_LIST ? 0 : *next++; ranges; --ranges, next += 2) {
        if (next[0] <= value && value <= next[1]) return index + (value - next[0]);
        if (next[0] <= next[1]) index += next[1] - next[0] + 1;
    }
    for (; form != ASCENDC_TPL_UI_RANGE && next < field.numbers.end(); ++next, ++index) {
        if (*next == value) return index;
    }
    return -1;
}

uint64_t pack_key(std::initializer_list<KeyField> fields, std::initializer_list<uint64_t> values)
{
    uint64_t key = 0, bits = 0;
    for (size_t at = 0; at < fields.size() && at < values.size(); ++at) {
        const KeyField& field = fields.begin()[at];
        uint64_t value = values.begin()[at];
        if (field.numbers.size()) {
            const int64_t index = index_in(field, value);
            if (index < 0) {
                log_as("", 0, "", "the template argument %s is declared without the value %" PRIu64, field.name, value);
                return INVALID_TILING_KEY;
            }
            value = index;
        }
        if (bits + field.bits > 64) {
            log_as("", 0, "", "the template arguments take over 64 bits");
            return INVALID_TILING_KEY;
        }
        key |= value << bits;
        bits += field.bits;
    }
    return key;
}

}  // namespace ascendrun

void gert::TilingData::SetDataSize(size_t size)
{
    if (size > capacity_) ascendrun::fault("tiling data of %zu bytes, where the buffer has %zu", size, capacity_);
    size_ = size;
}

std::unique_ptr<uint8_t[]> gert::TilingData::CreateCap(size_t capacity)
{
    uint8_t* memory = new uint8_t[sizeof(TilingData) + capacity]();
    new (memory) TilingData(memory + sizeof(TilingData), capacity);
    return std::unique_ptr<uint8_t[]>(memory);
}

// In the operator's own buffer a lack of room is a fault, as the kernel would get less than was meant.
void* gert::TilingData::Expand(size_t bytes)
{
    if (bytes > capacity_ - size_ && data_ != ascendrun::tiling_buffer()) return nullptr;
    SetDataSize(size_ + bytes);
    return static_cast<char*>(data_) + size_ - bytes;
}

namespace optiling {

TilingDef::TilingDef(const char* name) : name_(name) {}
TilingDef::TilingDef(const TilingDef&) = default;
TilingDef& TilingDef::operator=(const TilingDef&) = default;

// The library's structs have no setters that would have written to the buffer.
TilingDef::~TilingDef()
{
    if (outside_ != ascendrun::tiling_buffer()) return;
    for (size_t index = 0; index < fields_.size(); ++index) {
        const Field& field = fields_[index];
        if (field.distance && !field.is_class) std::memcpy(outside_ + field.offset, member_of(field), field.size);
    }
}

size_t TilingDef::add(Field field, size_t alignment)
{
    field.offset = (size_ + alignment - 1) / alignment * alignment;
    size_ = field.offset + field.size;
    fields_.push_back(field);
    return field.offset;
}

size_t TilingDef::add_field(const char* type, const char* name, size_t size, int64_t length)
{
    return add({type, name, 0, length < 0 ? size : size * length, length, 0, false}, size);
}

size_t TilingDef::add_struct(const char* type, const char* name, void* plain_member, size_t size)
{
    const ptrdiff_t distance = static_cast<char*>(plain_member) - reinterpret_cast<char*>(this);
    const size_t offset = add({type, name, 0, size, -1, distance, false}, 8);
    size_ = (size_ + 7) / 8 * 8;
    return offset;
}

size_t TilingDef::add_struct(const char* type, const char* name, TilingDef* member, size_t)
{
    const size_t offset = add_struct(type, name, static_cast<void*>(member), member->size_);
    fields_[fields_.size() - 1].is_class = true;
    return offset;
}

void TilingDef::finish_layout(void* data)
{
    size_ = (size_ + 7) / 8 * 8;
    own_ = std::vector<uint8_t>(size_);
    if (data) SetDataPtr(data);
}

uint8_t* TilingDef::bytes_at(size_t offset) const { return (outside_ ? outside_ : own_.data()) + offset; }
char* TilingDef::member_of(const Field& field) const
{
    return const_cast<char*>(reinterpret_cast<const char*>(this)) + field.distance;
}

void TilingDef::SetDataPtr(void* data)
{
    outside_ = static_cast<uint8_t*>(data);
    for (size_t index = 0; index < fields_.size(); ++index) {
        const Field& field = fields_[index];
        if (field.is_class) reinterpret_cast<TilingDef*>(member_of(field))->SetDataPtr(outside_ + field.offset);
    }
    if (data == ascendrun::tiling_buffer()) ascendrun::host_call("holds_class", *this);
}

void TilingDef::gather(uint8_t* bytes) const
{
    std::memmove(bytes, bytes_at(0), size_);
    for (size_t index = 0; index < fields_.size(); ++index) {
        const Field& field = fields_[index];
        if (field.is_class) reinterpret_cast<TilingDef*>(member_of(field))->gather(bytes + field.offset);
        else if (field.distance) std::memcpy(bytes + field.offset, member_of(field), field.size);
    }
}

void TilingDef::SaveToBuffer(void* buffer, size_t capacity) const
{
    if (outside_) return gather(outside_);  // as the vendor's, it stays where SetDataPtr put it
    if (size_ > capacity) ascendrun::fault("a SaveToBuffer of %zu bytes into room for %zu", size_, capacity);
    gather(static_cast<uint8_t*>(buffer));
    if (buffer == ascendrun::tiling_buffer()) ascendrun::host_call("holds_class", *this);
}

void TilingDef::write_to(ascendrun::Message& message) const
{
    ascendrun::Message fields;
    for (size_t index = 0; index < fields_.size(); ++index) {
        const Field& field = fields_[index];
        fields.open();
        fields.put(field.name);
        if (field.is_class) fields.put(*reinterpret_cast<TilingDef*>(member_of(field)));
        else if (field.distance) fields.list(field.type, field.size, ascendrun::Message());
        else fields.put(field.type);
        fields.put(field.offset);
        if (field.length >= 0) fields.put(field.length);
        fields.close();
    }
    message.list(name_, size_, fields);
}

}  // namespace optiling
