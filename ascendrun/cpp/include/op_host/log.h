// Logging and checking. An error becomes part of the message when the function refuses. The lower levels are off,
// as they are by default on a chip's host, so their arguments are not evaluated.
#pragma once
#include <unistd.h>

#include <cinttypes>
#include <sstream>

#include "core.h"

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define OPBASE_API
#ifndef OP_SUBMOD_NAME
#define OP_SUBMOD_NAME "OPS_BASE"
#endif
#define likely(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define unlikely(condition) __builtin_expect(static_cast<bool>(condition), 0)

constexpr int32_t OP_MODULE_ID = 63;
inline int32_t CheckLogLevel(int32_t, int32_t level) { return level >= DLOG_ERROR; }
void DlogRecord(int32_t module, int32_t level, const char* format, ...);

namespace ascendrun {

inline const char* c_text(const char* text) { return text ? text : "nil"; }
inline const char* c_text(const std::string& text) { return text.c_str(); }
void log_as(const char* file, int line, const char* who, const char* format = nullptr, ...);

}  // namespace ascendrun

namespace Ops::Base {

inline uint64_t GetTid() { return getpid(); }
inline const char* GetSafeStr(const char* text) { return text; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }
inline const char* GetOpInfo(const char* name) { return ascendrun::c_text(name); }
inline const std::string& GetOpInfo(const std::string& name) { return name; }

template <typename Context, typename = decltype(std::declval<Context>()->GetNodeName())>
std::string GetOpInfo(const Context& context)
{
    return context ? std::string(context->GetNodeType()) + ":" + context->GetNodeName() : "nil:nil";
}

std::string ToString(ge::DataType type);
std::string ToString(ge::Format format);
std::string ToString(const gert::Shape& shape);
std::string ToString(const std::vector<const gert::Shape*>& shapes);

}  // namespace Ops::Base

// Some sources give the text in the place of the operator's name, and nothing after it.
#define ASCENDRUN_LOG(is_on, who, ...)                                           \
    do {                                                                         \
        if (false) static_cast<void>(who);                                       \
        if (is_on) ::ascendrun::log_as(__FILE__, __LINE__, #who, ##__VA_ARGS__); \
    } while (0)

#define OP_LOGE(...) ASCENDRUN_LOG(true, __VA_ARGS__)
#define OP_LOGW(...) ASCENDRUN_LOG(false, __VA_ARGS__)
#define OP_LOGI(...) ASCENDRUN_LOG(false, __VA_ARGS__)
#define OP_LOGD(...) ASCENDRUN_LOG(false, __VA_ARGS__)
#define D_OP_LOGE(...) ASCENDRUN_LOG(true, __VA_ARGS__)
#define D_OP_LOGW(...) ASCENDRUN_LOG(false, __VA_ARGS__)
#define D_OP_LOGI(...) ASCENDRUN_LOG(false, __VA_ARGS__)
#define D_OP_LOGD(...) ASCENDRUN_LOG(false, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT D_OP_LOGE
#define OP_LOGE_LIBOPAPI_REPORT D_OP_LOGE
#define REPORT_INNER_ERR_MSG D_OP_LOGE
#define OpLogSub(module, level, ...) ASCENDRUN_LOG((level) >= DLOG_ERROR, __VA_ARGS__)
#define OpLogErrSub OpLogSub

#define OP_CHECK_IF(condition, log, action) \
    do {                                    \
        if (condition) {                    \
            log;                            \
            action;                         \
        }                                   \
    } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, D_OP_LOGE(context, "%s is null", #pointer), return ::ge::GRAPH_FAILED)

// The errors about one parameter. Their arguments are C strings or std::strings.
#define ASCENDRUN_WRONG(what, link, who, name, found, rest)                                                   \
    D_OP_LOGE(who, "the " what " of %s: %s" link "%s", ::ascendrun::c_text(name), ::ascendrun::c_text(found), \
              ::ascendrun::c_text(rest))
#define ASCENDRUN_NOT(what, ...) ASCENDRUN_WRONG(what, ", where it takes ", __VA_ARGS__)
#define ASCENDRUN_WHY(what, ...) ASCENDRUN_WRONG(what, "; ", __VA_ARGS__)
#define ASCENDRUN_INVALID(who, name, reason) \
    D_OP_LOGE(who, "%s is not valid; %s", ::ascendrun::c_text(name), ::ascendrun::c_text(reason))

#define OP_LOGE_FOR_INVALID_SHAPE(...) ASCENDRUN_NOT("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) ASCENDRUN_WHY("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) ASCENDRUN_WHY("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) ASCENDRUN_NOT("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) ASCENDRUN_WHY("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) ASCENDRUN_WHY("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) ASCENDRUN_NOT("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) ASCENDRUN_WHY("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) ASCENDRUN_WHY("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) ASCENDRUN_NOT("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) ASCENDRUN_WHY("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) ASCENDRUN_WHY("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) ASCENDRUN_NOT("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) ASCENDRUN_WHY("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) ASCENDRUN_WHY("types", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) ASCENDRUN_NOT("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) ASCENDRUN_WHY("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) ASCENDRUN_WHY("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) ASCENDRUN_NOT("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) ASCENDRUN_WHY("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) ASCENDRUN_NOT("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(who, name, count, right) \
    ASCENDRUN_NOT("number of tensors", who, name, std::to_string(count), right)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) ASCENDRUN_WHY("numbers of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(who, file, ...) ASCENDRUN_NOT("setting", who, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(who, file, ...) ASCENDRUN_WHY("setting", who, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON(who, file, ...) ASCENDRUN_WHY("settings", who, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON ASCENDRUN_INVALID
#define OP_LOGE_FOR_INVALID_GRAPH_NODE(node, reason) ASCENDRUN_INVALID(node, node, reason)
#define OP_LOGE_FOR_FILE_PATH ASCENDRUN_INVALID
#define OP_LOGE_FOR_FILE_OPEN ASCENDRUN_INVALID
#define OP_LOGE_FOR_FILE_PARSE ASCENDRUN_INVALID
#define OP_LOGE_WITH_INVALID_INPUT(who, name) D_OP_LOGE(who, "%s is missing", ::ascendrun::c_text(name))
#define OP_LOGE_WITH_INVALID_ATTR OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_ATTR_SIZE OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(who, index, ...) \
    ASCENDRUN_NOT("shape", who, "input " + std::to_string(index), __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(who, index, ...) \
    ASCENDRUN_NOT("size", who, "input " + std::to_string(index), __VA_ARGS__)
