// y = alpha * x * gamma + bias, where gamma and bias have one value for each column of x.
#include "register/op_def_registry.h"

namespace ops {

class RowScale : public OpDef {
public:
    explicit RowScale(const char* name) : OpDef(name)
    {
        const std::vector<ge::DataType> types = {ge::DT_FLOAT, ge::DT_FLOAT16};
        Input("x").ParamType(REQUIRED).DataType(types).FormatList({ge::FORMAT_ND});
        Input("gamma").ParamType(REQUIRED).DataType(types).FormatList({ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).DataType(types).FormatList({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType(types).FormatList({ge::FORMAT_ND});
        Attr("alpha").AttrType(OPTIONAL).Float(1.0);
        AICore().AddConfig("ascend910b");
    }
};

OP_ADD(RowScale);

}  // namespace ops
