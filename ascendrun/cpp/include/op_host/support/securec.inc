// The secure C library. After most errors it leaves the destination cleared.

static errno_t check_room(const void* to, size_t room)
{
    return !room || room > SECUREC_MEM_MAX_LEN ? ERANGE : to ? EOK : EINVAL;
}

errno_t memset_s(void* to, size_t room, int value, size_t count)
{
    if (errno_t error = check_room(to, room)) return error;
    std::memset(to, value, count < room ? count : room);
    return count > room ? ERANGE_AND_RESET : EOK;
}

errno_t memmove_s(void* to, size_t room, const void* from, size_t count)
{
    if (errno_t error = check_room(to, room)) return error;
    if (from && count <= room) return std::memmove(to, from, count), EOK;
    std::memset(to, 0, room);
    return from ? ERANGE_AND_RESET : EINVAL_AND_RESET;
}

errno_t memcpy_s(void* to, size_t room, const void* from, size_t count)
{
    const size_t distance = std::abs(reinterpret_cast<intptr_t>(to) - reinterpret_cast<intptr_t>(from));
    if (check_room(to, room) || count > room || !distance || distance >= count) return memmove_s(to, room, from, count);
    std::memset(to, 0, room);
    return EOVERLAP_AND_RESET;
}

static errno_t put_text(char* to, size_t room, bool appends, const char* from, size_t count)
{
    if (errno_t error = check_room(to, room)) return error;
    const size_t start = appends ? strnlen(to, room) : 0, length = from ? strnlen(from, count) : 0;
    if (!from || start + length >= room) return *to = 0, from ? ERANGE_AND_RESET : EINVAL_AND_RESET;
    std::memmove(to + start, from, length);
    to[start + length] = 0;
    return EOK;
}

errno_t strcpy_s(char* to, size_t room, const char* from) { return put_text(to, room, false, from, room); }
errno_t strcat_s(char* to, size_t room, const char* from) { return put_text(to, room, true, from, room); }
errno_t strncpy_s(char* to, size_t room, const char* from, size_t count)
{
    return put_text(to, room, false, from, count);
}
errno_t strncat_s(char* to, size_t room, const char* from, size_t count)
{
    return put_text(to, room, true, from, count);
}

int vsnprintf_s(char* to, size_t room, size_t count, const char* format, va_list values)
{
    if (check_room(to, room)) return -1;
    const size_t limit = count < room ? count + 1 : room, length = std::vsnprintf(to, limit, format, values);
    if (length >= limit && count >= room) *to = 0;
    return length < limit ? length : -1;
}

int vsprintf_s(char* to, size_t room, const char* format, va_list values)
{
    return vsnprintf_s(to, room, room, format, values);
}

int vsnprintf_truncated_s(char* to, size_t room, const char* format, va_list values)
{
    if (check_room(to, room)) return -1;
    const size_t length = std::vsnprintf(to, room, format, values);
    return length < room ? length : room - 1;
}

#define ASCENDRUN_WITH_VALUES(call) \
    { va_list values; va_start(values, format); const int length = call; va_end(values); return length; }
int sprintf_s(char* to, size_t room, const char* format, ...)
    ASCENDRUN_WITH_VALUES(vsprintf_s(to, room, format, values))
int snprintf_s(char* to, size_t room, size_t count, const char* format, ...)
    ASCENDRUN_WITH_VALUES(vsnprintf_s(to, room, count, format, values))
int snprintf_truncated_s(char* to, size_t room, const char* format, ...)
    ASCENDRUN_WITH_VALUES(vsnprintf_truncated_s(to, room, format, values))
