// The arguments of aclnn calls. Each pointer is only a number, under which acl_handles.py keeps the object.
#pragma once
#include "../acl/acl.h"

#ifndef ACLNN_META
#define ACLNN_META
struct aclOpExecutor;
struct aclTensor;
struct aclScalar;
struct aclIntArray;
struct aclFloatArray;
struct aclBoolArray;
struct aclTensorList;
struct aclScalarList;
using aclnnStatus = int32_t;
constexpr aclnnStatus OK = 0;
#endif

namespace ascendrun {

template <typename T>
auto as_word(T value)
{
    if constexpr (std::is_pointer_v<T>) {
        return number(value);
    } else {
        return value;
    }
}

// `call` is the program's name for it, as several functions share a method.
template <typename Result = aclnnStatus, typename... Values>
Result aclnn_call(const char* method, const char* call, Values... values)
{
    return host_call<Result>(method, Text{call}, as_word(values)...);
}

// The caller deletes the copy.
inline aclnnStatus copy_of_dims(const char* call, const aclTensor* tensor, Text field, int64_t** dims, uint64_t* count)
{
    const aclnnStatus status = aclnn_call("count_dims", call, tensor, field, dims ? count : nullptr);
    return status ? status : aclnn_call("copy_dims", call, tensor, field, *dims = new int64_t[*count]);
}

}  // namespace ascendrun

#define ASCENDRUN_MAKE(Type, method, ...) ::ascendrun::aclnn_call<Type*>(method, __func__, __VA_ARGS__)
#define ASCENDRUN_ACLNN(method, ...) ::ascendrun::aclnn_call(method, __func__, __VA_ARGS__)
#define ASCENDRUN_NAMED(name) ::ascendrun::Text{#name}

// Tensors

inline aclTensor* aclCreateTensor(const int64_t* dims, uint64_t rank, aclDataType type, const int64_t* strides,
                                  int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageRank,
                                  void* data)
{
    return ASCENDRUN_MAKE(aclTensor, "create_tensor", dims, rank, type, strides, offset, format, storageDims, storageRank, data);
}

inline aclnnStatus aclInitTensor(aclTensor* tensor, const int64_t* dims, uint64_t rank, aclDataType type,
                                 const int64_t* strides, int64_t offset, aclFormat format, const int64_t* storageDims,
                                 uint64_t storageRank, void* data)
{
    return ASCENDRUN_ACLNN("init_tensor", tensor, dims, rank, type, strides, offset, format, storageDims, storageRank, data);
}

inline aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return ASCENDRUN_ACLNN("destroy", tensor, ASCENDRUN_NAMED(aclTensor)); }

inline aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** dims, uint64_t* rank)
{
    return ascendrun::copy_of_dims(__func__, tensor, ASCENDRUN_NAMED(shape), dims, rank);
}

inline aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** dims, uint64_t* rank)
{
    return ascendrun::copy_of_dims(__func__, tensor, ASCENDRUN_NAMED(storage_shape), dims, rank);
}

inline aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** strides, uint64_t* rank)
{
    return ascendrun::copy_of_dims(__func__, tensor, ASCENDRUN_NAMED(strides), strides, rank);
}

#define ASCENDRUN_TENSOR_FIELD(function, Type, field)                                             \
    inline aclnnStatus function(const aclTensor* tensor, Type* value)                             \
    {                                                                                             \
        return ASCENDRUN_ACLNN("tensor_field", tensor, ASCENDRUN_NAMED(field), value, sizeof *value); \
    }

ASCENDRUN_TENSOR_FIELD(aclGetViewOffset, int64_t, offset)
ASCENDRUN_TENSOR_FIELD(aclGetFormat, aclFormat, format)
ASCENDRUN_TENSOR_FIELD(aclGetDataType, aclDataType, type)
ASCENDRUN_TENSOR_FIELD(aclGetRawTensorAddr, void*, base)

inline aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* data) { return ASCENDRUN_ACLNN("move_tensor", tensor, data); }

// Scalars, arrays and lists. To destroy a list destroys what it holds.

inline aclScalar* aclCreateScalar(void* value, aclDataType type) { return ASCENDRUN_MAKE(aclScalar, "create_scalar", value, type); }
inline aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return ASCENDRUN_ACLNN("destroy", scalar, ASCENDRUN_NAMED(aclScalar)); }

#define ASCENDRUN_SEQUENCE(Name, Item)                                                                     \
    inline acl##Name* aclCreate##Name(Item const* items, uint64_t count)                                   \
    {                                                                                                      \
        return ASCENDRUN_MAKE(acl##Name, "create_sequence", ASCENDRUN_NAMED(acl##Name), items, count);     \
    }                                                                                                      \
    inline aclnnStatus aclGet##Name##Size(const acl##Name* sequence, uint64_t* count)                      \
    {                                                                                                      \
        return ASCENDRUN_ACLNN("sequence_length", sequence, ASCENDRUN_NAMED(acl##Name), count);            \
    }                                                                                                      \
    inline aclnnStatus aclDestroy##Name(const acl##Name* sequence)                                         \
    {                                                                                                      \
        return ASCENDRUN_ACLNN("destroy", sequence, ASCENDRUN_NAMED(acl##Name));                           \
    }

ASCENDRUN_SEQUENCE(IntArray, int64_t)
ASCENDRUN_SEQUENCE(FloatArray, float)
ASCENDRUN_SEQUENCE(BoolArray, bool)
ASCENDRUN_SEQUENCE(TensorList, const aclTensor*)
ASCENDRUN_SEQUENCE(ScalarList, const aclScalar*)

// Executors

inline aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) { return ASCENDRUN_ACLNN("make_repeatable", executor); }
inline aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) { return ASCENDRUN_ACLNN("destroy_executor", executor); }

// `Among` says what the index counts. Each function also has an older name with a capital.
#define ASCENDRUN_SET_ADDRESS(prefix, Among)                                                                        \
    inline aclnnStatus prefix##Set##Among##TensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor,     \
                                                      void* data)                                                   \
    {                                                                                                               \
        return ASCENDRUN_ACLNN("set_address", executor, ASCENDRUN_NAMED(Among), index, tensor, data);               \
    }                                                                                                               \
    inline aclnnStatus prefix##SetDynamic##Among##TensorAddr(aclOpExecutor* executor, size_t index, size_t member,  \
                                                             aclTensorList* list, void* data)                       \
    {                                                                                                               \
        return ASCENDRUN_ACLNN("set_address_in_list", executor, ASCENDRUN_NAMED(Among), index, member, list, data); \
    }

ASCENDRUN_SET_ADDRESS(acl, Input)
ASCENDRUN_SET_ADDRESS(acl, Output)
ASCENDRUN_SET_ADDRESS(acl, )
ASCENDRUN_SET_ADDRESS(Acl, Input)
ASCENDRUN_SET_ADDRESS(Acl, Output)
ASCENDRUN_SET_ADDRESS(Acl, )

#undef ASCENDRUN_SET_ADDRESS
#undef ASCENDRUN_SEQUENCE
#undef ASCENDRUN_TENSOR_FIELD
#undef ASCENDRUN_NAMED
#undef ASCENDRUN_ACLNN
#undef ASCENDRUN_MAKE
