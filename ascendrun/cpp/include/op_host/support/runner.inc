// The library's entries. Each reads a request that project/host_side/request.py wrote, and tells Python the rest.

namespace ascendrun {

gert::Tensor* Operands::at(size_t index) const { return tensors.at(index); }

gert::Tensor* Operands::at(size_t port, size_t member) const
{
    const gert::AnchorInstanceInfo* range = ports.at(port);
    return range && member < range->GetInstanceNum() ? at(range->GetInstanceStart() + member) : nullptr;
}

class Request {
public:
    explicit Request(int64_t* words)
        : next_(words), node{text(), operands(), operands(), attributes()}, compile_info(bytes()) {}

    ~Request()
    {
        for (const Operands& each : {node.inputs, node.outputs}) delete[] each.ports.first, delete[] each.tensors.first;
        delete[] values_.first;
    }

private:
    int64_t word() { return *next_++; }
    const char* text() { return static_cast<const char*>(bytes()); }

    template <typename T>
    Span<T> room()
    {
        const size_t count = word();
        return {new T[count], count};
    }

    void* bytes()
    {
        const int64_t words = word();
        return words ? std::exchange(next_, next_ + words) : nullptr;
    }

    gert::Tensor tensor()
    {
        const auto spelt = [](auto value) { return name_of(value); };
        const ge::DataType type = named(text(), ge::DT_MAX, ge::DT_UNDEFINED, spelt);
        const ge::Format format = named(text(), ge::FORMAT_END, ge::FORMAT_RESERVED, spelt);
        gert::StorageShape shape;
        for (int64_t rank = word(); rank; --rank) shape.MutableOriginShape().AppendDim(word());
        shape.MutableStorageShape() = shape.GetOriginShape();
        void* values = bytes();
        return {shape, {format, format, {}}, values ? gert::kOnHost : gert::kOnDeviceHbm, type, values};
    }

    Operands operands()
    {
        const Operands all{room<gert::AnchorInstanceInfo>(), room<gert::Tensor>()};
        for (uint32_t port = 0, start = 0; port < all.ports.size; ++port) {
            const uint32_t count = word();
            all.ports.first[port] = {start, count};
            for (uint32_t member = 0; member < count; ++member) all.tensors.first[start++] = tensor();
        }
        return all;
    }

    gert::RuntimeAttrs attributes()
    {
        values_ = room<const void*>();
        for (size_t index = 0; index < values_.size; ++index) values_.first[index] = bytes();
        return gert::RuntimeAttrs(values_);
    }

    int64_t* next_;
    Span<const void*> values_;

public:
    const gert::ComputeNodeInfo node;
    void* const compile_info;
};

// Each function is announced first, so that whatever happens in it has a name and a line.
template <typename Context>
static bool run(const char* role, UINT32 (*function)(Context*), Context& context)
{
    host_call("begin", role, offset_of(reinterpret_cast<const void*>(function)) + 1);
    const UINT32 status = function(&context);
    if (status != ge::GRAPH_SUCCESS) host_call("fail", status);
    return status == ge::GRAPH_SUCCESS;
}

static void tile(const Implementation& each, const gert::ComputeNodeInfo& node, fe::PlatFormInfos& platform,
                 void* parsed)
{
    gert::TilingData data(std::memset(tiling_buffer(), 0, kTilingBytes), kTilingBytes);
    gert::TilingContext context(node, &platform, parsed, data);
    if (!run("tiling function", each.tiling, context)) return;
    Message workspaces;
    const size_t count = context.GetWorkspaceNum();
    for (size_t index = 0; index < count; ++index) workspaces.put(context.GetWorkspaceSizes(count)[index]);
    host_call("tiled", context.has_set_blocks, context.GetBlockDim(), context.GetTilingKey(),
              reinterpret_cast<uintptr_t>(data.GetData()), data.GetDataSize(), workspaces, context.NeedAtomic());
}

}  // namespace ascendrun

using namespace ascendrun;

extern "C" void ascendrun_describe(int64_t*)
{
    stand_guard();
    for (Implementation* each = implementations; each; each = each->next) {
        if (each->describe_class) {
            Message layout;
            each->describe_class(layout);
            host_call("tiling_class", each->name, layout);
        }
        if (!defined(each->name).definition) continue;
        host_call("definition", each->name, each->file, each->line, *each->definition, each->configs,
                  each->tiling != nullptr, each->infer_shape != nullptr, each->read_inputs, each->computed_outputs,
                  each->private_attributes);
    }
}

extern "C" void ascendrun_infer_shapes(int64_t* words)
{
    stand_guard();
    const Request request(words);
    gert::InferShapeContext context(request.node);
    if (!run("shape inference", defined(request.node.name).infer_shape, context) || !context.has_reached_outputs) {
        return;
    }
    Message shapes;
    for (size_t index = 0; const gert::Shape* shape = context.GetOutputShape(index); ++index) {
        if (shape->GetDimNum() > gert::Shape::kMaxDimNum) fault("a shape of rank %zu", shape->GetDimNum());
        shapes.open();
        for (size_t axis = 0; axis < shape->GetDimNum(); ++axis) shapes.put(shape->GetDim(axis));
        shapes.close();
    }
    host_call("inferred", shapes);
}

extern "C" void ascendrun_infer_types(int64_t* words)
{
    stand_guard();
    const Request request(words);
    gert::InferDataTypeContext context(request.node);
    const auto infer = defined(request.node.name).infer_types;
    if (!infer || !run("type inference", infer, context)) return;
    Message types;
    for (size_t index = 0; index < context.GetComputeNodeOutputNum(); ++index) {
        types.put(name_of(context.GetOutputDataType(index)));
    }
    host_call("typed", types);
}

extern "C" void ascendrun_tile(int64_t* words)
{
    stand_guard();
    const Request request(words);
    const Implementation& each = defined(request.node.name);
    fe::PlatFormInfos platform;
    if (request.compile_info) return tile(each, request.node, platform, request.compile_info);
    void* parsed = each.make_parsed ? each.make_parsed() : nullptr;
    gert::TilingParseContext context(request.node, &platform, parsed);
    if (!each.parse || run("TilingParse function", each.parse, context)) tile(each, request.node, platform, parsed);
    if (parsed) each.destroy_parsed(parsed);
}
