// A tensor's description and a buffer's. They are plain records, which programs keep their shapes and sizes in.
#pragma once
#include <cstdlib>
#include <cstring>

#include "../ascendrun/acl_types.h"

struct aclTensorDesc {
    aclDataType type;
    aclFormat format;
    size_t rank;
    int64_t* dims;
    char* name;
};

struct aclDataBuffer {
    void* data;
    size_t size;
};

inline size_t aclDataTypeSize(aclDataType type)
{
    switch (type) {
    case ACL_DT_UNDEFINED: case ACL_STRING:
        return 0;
    case ACL_UINT1: case ACL_INT4: case ACL_BOOL: case ACL_INT8: case ACL_UINT8: case ACL_HIFLOAT8:
    case ACL_FLOAT8_E5M2: case ACL_FLOAT8_E4M3FN: case ACL_FLOAT8_E8M0:
        return 1;
    case ACL_FLOAT16: case ACL_BF16: case ACL_INT16: case ACL_UINT16:
        return 2;
    case ACL_FLOAT: case ACL_INT32: case ACL_UINT32: case ACL_COMPLEX32:
        return 4;
    default:
        return type == ACL_COMPLEX128 ? 16 : 8;
    }
}

inline aclTensorDesc* aclCreateTensorDesc(aclDataType type, int rank, const int64_t* dims, aclFormat format)
{
    if (rank < 0 || (rank && !dims)) return nullptr;
    aclTensorDesc* desc = new aclTensorDesc{type, format, size_t(rank), new int64_t[rank], nullptr};
    for (int axis = 0; axis < rank; ++axis) desc->dims[axis] = dims[axis];
    return desc;
}

inline void aclDestroyTensorDesc(const aclTensorDesc* desc)
{
    if (!desc) return;
    std::free(desc->name);
    delete[] desc->dims;
    delete desc;
}

inline aclDataType aclGetTensorDescType(const aclTensorDesc* desc) { return desc ? desc->type : ACL_DT_UNDEFINED; }
inline aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc) { return desc ? desc->format : ACL_FORMAT_UNDEFINED; }
inline size_t aclGetTensorDescNumDims(const aclTensorDesc* desc) { return desc ? desc->rank : 0; }
inline int64_t aclGetTensorDescDim(const aclTensorDesc* desc, size_t axis) { return desc && axis < desc->rank ? desc->dims[axis] : -1; }

inline aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t axis, int64_t* extent)
{
    if (!desc || !extent || axis >= desc->rank) return ACL_ERROR_INVALID_PARAM;
    *extent = desc->dims[axis];
    return ACL_SUCCESS;
}

// 0 if an extent is unknown.
inline size_t aclGetTensorDescElementCount(const aclTensorDesc* desc)
{
    size_t count = desc ? 1 : 0;
    for (size_t axis = 0; desc && axis < desc->rank; ++axis) count *= desc->dims[axis] < 0 ? 0 : desc->dims[axis];
    return count;
}

inline size_t aclGetTensorDescSize(const aclTensorDesc* desc)
{
    return aclGetTensorDescElementCount(desc) * aclDataTypeSize(aclGetTensorDescType(desc));
}

inline void aclSetTensorDescName(aclTensorDesc* desc, const char* name)
{
    if (!desc || !name) return;
    char* copy = strdup(name);
    std::free(desc->name);
    desc->name = copy;
}

inline const char* aclGetTensorDescName(aclTensorDesc* desc) { return desc && desc->name ? desc->name : ""; }

inline aclDataBuffer* aclCreateDataBuffer(void* data, size_t size) { return new aclDataBuffer{data, size}; }
inline void* aclGetDataBufferAddr(const aclDataBuffer* buffer) { return buffer ? buffer->data : nullptr; }
inline size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer) { return buffer ? buffer->size : 0; }
inline uint32_t aclGetDataBufferSize(const aclDataBuffer* buffer) { return aclGetDataBufferSizeV2(buffer); }

inline aclError aclUpdateDataBuffer(aclDataBuffer* buffer, void* data, size_t size)
{
    if (buffer) *buffer = {data, size};
    return buffer ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

inline aclError aclDestroyDataBuffer(const aclDataBuffer* buffer)
{
    delete buffer;
    return buffer ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}
