// Writing JSON for Python, and the log.
#include "log.h"

namespace ascendrun {

Message::Message() = default;
Message::Message(const Message&) = default;
Message& Message::operator=(const Message&) = default;
Message::~Message() = default;

void Message::put_raw(const char* json)
{
    if (!json_.empty() && json_.back() != '[') json_ += ',';
    json_ += json;
}

void Message::open() { put_raw("["); }
void Message::close() { json_ += ']'; }
void Message::put_signed(int64_t value) { put_raw(std::to_string(value).c_str()); }
void Message::put_unsigned(uint64_t value) { put_raw(std::to_string(value).c_str()); }
void Message::send(void* answer, size_t room) const { link->call(json_.c_str(), answer, room); }

void Message::put_float(double value)
{
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.16e", value);
    put_raw(std::isnan(value) ? "NaN" : !std::isinf(value) ? digits : value < 0 ? "-Infinity" : "Infinity");
}

void Message::put(Text text)
{
    put_raw("\"");
    for (const char* letter = text.text; letter && *letter; ++letter) {
        if (*letter == '"' || *letter == '\\') json_ += '\\';
        json_ += *letter;
    }
    json_ += '"';
}

void Message::write_to(Message& outer) const
{
    outer.open();
    outer.json_ += json_;
    outer.close();
}

void refuse(const char* what)
{
    host_call("refuse", what);
    std::abort();
}

static void log_values(const char* file, int line, const char* format, va_list values)
{
    char text[2048];
    std::vsnprintf(text, sizeof text, format, values);
    host_call("log", file, line, Text{text});
}

void log_as(const char* file, int line, const char* who, const char* format, ...)
{
    if (!format) return host_call("log", file, line, who);
    va_list values;
    va_start(values, format);
    log_values(file, line, format, values);
    va_end(values);
}

}  // namespace ascendrun

void DlogRecord(int32_t, int32_t level, const char* format, ...)
{
    va_list values;
    va_start(values, format);
    if (level >= DLOG_ERROR) ascendrun::log_values("", 0, format, values);
    va_end(values);
}
