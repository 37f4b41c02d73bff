// What the project's static constructors register, and its description for Python.

namespace ascendrun {

// All that is known under one name. The project's own objects are linked first, and the first function stays.
struct Implementation {
    const char* name;
    Implementation* next;
    ops::OpDef (*define)(const char*);
    const char* file;
    int line;
    ops::OpDef* definition;
    Message configs, read_inputs, computed_outputs, private_attributes;
    gert::OpImplRegisterV2::InferShapeKernelFunc infer_shape;
    gert::OpImplRegisterV2::InferDataTypeKernelFunc infer_types;
    gert::OpImplRegisterV2::TilingKernelFunc tiling;
    gert::OpImplRegisterV2::TilingParseFunc parse;
    void* (*make_parsed)();
    void (*destroy_parsed)(void*);
    void (*describe_class)(Message&);
};

struct LateConfig {
    const char *name, *chip;
    ops::OpAICoreConfig (*make)();
    LateConfig* next;
};

static Implementation* implementations;
static LateConfig* late_configs;

static Implementation& implementation_of(const char* name)
{
    Implementation** place = &implementations;
    while (*place && std::strcmp((*place)->name, name)) place = &(*place)->next;
    if (!*place) *place = new Implementation{strdup(name)};
    return **place;
}

static Implementation& defined(const char* name)
{
    Implementation& each = implementation_of(name);
    if (each.define && !each.definition) {
        each.definition = new ops::OpDef(each.define(name));
        if (each.definition->AICore().GetTiling()) each.tiling = each.definition->AICore().GetTiling();
        if (each.definition->GetInferShape()) each.infer_shape = each.definition->GetInferShape();
        if (each.definition->GetInferDataType()) each.infer_types = each.definition->GetInferDataType();
        for (LateConfig* config = late_configs; config; config = config->next) {
            if (!std::strcmp(config->name, name)) each.configs.list(config->chip, config->make());
        }
    }
    return each;
}

int add_definition(const char* name, ops::OpDef (*make)(const char*), const char* file, int line)
{
    Implementation& each = implementation_of(name);
    if (!each.define) each.define = make, each.file = file, each.line = line;
    return 0;
}

int add_config(const char* name, const char* chip, ops::OpAICoreConfig (*make)())
{
    late_configs = new LateConfig{name, chip, make, late_configs};
    return 0;
}

int add_tiling_class(const char* name, void (*describe)(Message&))
{
    Implementation& each = implementation_of(name);
    if (!each.describe_class) each.describe_class = describe;
    return 0;
}

template <typename T>
static T& named_in(std::list<T>& items, const char* name)
{
    for (T& item : items) {
        if (item.is_called(name)) return item;
    }
    return items.emplace_back(name);
}

template <typename T>
static Message listed(const std::list<T>& items)
{
    Message message;
    for (const T& item : items) message.put(item);
    return message;
}

template <typename Enum>
static Message names_of(const std::vector<Enum>& values)
{
    Message message;
    for (size_t index = 0; index < values.size(); ++index) message.put(name_of(values[index]));
    return message;
}

Notes::Notes(const char* name) : name_(name) {}
Notes::Notes(const Notes&) = default;
Notes& Notes::operator=(const Notes&) = default;
Notes::~Notes() = default;
void Notes::write_to(Message& message) const { message.list(name_.c_str(), calls_); }

Ports::Ports() = default;
Ports::Ports(const Ports&) = default;
Ports& Ports::operator=(const Ports&) = default;
Ports::~Ports() = default;
ops::OpParamDef& Ports::Input(const char* name) { return named_in(inputs_, name); }
ops::OpParamDef& Ports::Output(const char* name) { return named_in(outputs_, name); }
void Ports::write_to(Message& message) const { message.list(listed(inputs_), listed(outputs_)); }

}  // namespace ascendrun

namespace ops {

void ScalarVar::write_to(ascendrun::Message& message) const
{
    if (scalar_type == ScalarType::FLOAT32 || scalar_type == ScalarType::FLOAT16) message.put(real);
    else if (scalar_type == ScalarType::UINT64) message.put(static_cast<uint64_t>(whole));
    else message.put(whole);
}

OpParamDef& OpParamDef::ParamType(Option kind) ASCENDRUN_NOTED(kind)
OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& column) ASCENDRUN_NOTED(ascendrun::names_of(column))
OpParamDef& OpParamDef::DataTypeList(const std::vector<ge::DataType>& choices)
    ASCENDRUN_NOTED(ascendrun::names_of(choices))
OpParamDef& OpParamDef::Format(const std::vector<ge::Format>& column) ASCENDRUN_NOTED(ascendrun::names_of(column))
OpParamDef& OpParamDef::FormatList(const std::vector<ge::Format>& choices) ASCENDRUN_NOTED(ascendrun::names_of(choices))

void OpAICoreConfig::write_to(ascendrun::Message& message) const
{
    message.list(static_cast<const Ports&>(*this), settings_);
}
OpAICoreDef& OpAICoreDef::AddConfig(const char* chip) { return AddConfig(chip, OpAICoreConfig()); }
OpAICoreDef& OpAICoreDef::AddConfig(const char* chip, const OpAICoreConfig& config)
{
    return configs_.list(chip, config), *this;
}

OpDef::OpDef(const char*) {}
OpDef::OpDef(const OpDef&) = default;
OpDef::~OpDef() = default;
OpAttrDef& OpDef::Attr(const char* name) { return ascendrun::named_in(attributes_, name); }

void OpDef::write_to(ascendrun::Message& message) const
{
    message.list(static_cast<const Ports&>(*this), ascendrun::listed(attributes_), core_);
}

}  // namespace ops

namespace gert {

OpImplRegisterV2::OpImplRegisterV2(const char* name) : registered_(&ascendrun::implementation_of(name)) {}
ascendrun::Message& OpImplRegisterV2::private_attributes() { return registered_->private_attributes; }

OpImplRegisterV2& OpImplRegisterV2::InferShape(InferShapeKernelFunc function)
{
    if (!registered_->infer_shape) registered_->infer_shape = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function)
{
    if (!registered_->infer_types) registered_->infer_types = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput()
{
    return InferDataType([](InferDataTypeContext* context) {
        for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index) {
            context->SetOutputDataType(index, context->GetInputDataType(0));
        }
        return ge::GRAPH_SUCCESS;
    });
}

OpImplRegisterV2& OpImplRegisterV2::Tiling(TilingKernelFunc function, size_t)
{
    if (!registered_->tiling) registered_->tiling = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::parse_with(TilingParseFunc function, void* (*make)(), void (*destroy)(void*))
{
    if (!registered_->make_parsed) {
        registered_->parse = function, registered_->make_parsed = make, registered_->destroy_parsed = destroy;
    }
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(Indices inputs)
{
    for (int32_t index : inputs) registered_->read_inputs.put(index);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::OutputShapeDependOnCompute(Indices outputs)
{
    for (int32_t index : outputs) registered_->computed_outputs.put(index);
    return *this;
}

}  // namespace gert
