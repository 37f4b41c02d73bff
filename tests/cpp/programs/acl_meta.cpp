// The objects of aclnn calls, with no operator. The first argument chooses a scene.
#include <cstdio>
#include <string>

#include "aclnn/aclnn_base.h"

const int64_t shape[] = {2, 3}, strides[] = {1, 2}, storage[] = {8};

void Print(int64_t number) { printf("%ld ", long(number)); }

void PrintDims(aclnnStatus (*get)(const aclTensor*, int64_t**, uint64_t*), const aclTensor* tensor)
{
    int64_t* dims;
    uint64_t rank;
    get(tensor, &dims, &rank);
    for (uint64_t axis = 0; axis < rank; ++axis) Print(dims[axis]);
    delete[] dims;
}

void Describe(const aclTensor* tensor)
{
    int64_t offset;
    aclFormat format;
    aclDataType type;
    void* data;
    for (auto get : {aclGetViewShape, aclGetViewStrides, aclGetStorageShape}) PrintDims(get, tensor);
    aclGetViewOffset(tensor, &offset), aclGetFormat(tensor, &format), aclGetDataType(tensor, &type);
    aclGetRawTensorAddr(tensor, &data);
    Print(offset), Print(format), Print(type), Print(intptr_t(data));
}

int main(int, char** argv)
{
    const std::string scene = argv[1];
    aclTensor* tensor = aclCreateTensor(shape, 2, ACL_BF16, strides, 1, ACL_FORMAT_NHWC, storage, 1, (void*)64);
    uint64_t count;
    if (scene == "tensor") {
        Describe(tensor);
        aclInitTensor(tensor, shape, 2, ACL_INT8, nullptr, 0, ACL_FORMAT_ND, nullptr, 0, nullptr);
        aclSetRawTensorAddr(tensor, (void*)128);
        Describe(tensor);
    } else if (scene == "sizes") {
        aclGetIntArraySize(aclCreateIntArray(shape, 2), &count), Print(count);
        aclGetFloatArraySize(aclCreateFloatArray(nullptr, 0), &count), Print(count);
        aclGetTensorListSize(aclCreateTensorList(&tensor, 1), &count), Print(count);
        Print(aclDestroyTensor(nullptr)), Print(!aclCreateScalar(nullptr, ACL_FLOAT));
    } else if (scene == "null") {
        Print(aclGetIntArraySize(nullptr, &count)), Print(aclDestroyAclOpExecutor(nullptr));
    } else if (scene == "destroyed-twice") {
        aclDestroyTensorList(aclCreateTensorList(&tensor, 1));
        aclDestroyTensor(tensor);
    } else if (scene == "descriptions") {
        aclTensorDesc* desc = aclCreateTensorDesc(ACL_FLOAT16, 2, shape, ACL_FORMAT_ND);
        int64_t extent;
        Print(aclGetTensorDescSize(desc)), Print(aclGetTensorDescElementCount(desc)), Print(aclGetTensorDescNumDims(desc));
        Print(aclGetTensorDescDimV2(desc, 1, &extent)), Print(extent), Print(aclGetTensorDescDimV2(desc, 2, &extent));
        aclDestroyTensorDesc(desc);
        aclDataBuffer* buffer = aclCreateDataBuffer((void*)32, 12);
        Print(intptr_t(aclGetDataBufferAddr(buffer))), Print(aclGetDataBufferSizeV2(buffer)), Print(aclDestroyDataBuffer(buffer));
    }
}
