// What tailrace.debugging's readers are built on. The GIL keeps threads apart.
#include <string>

#include "analysis/dumps/run.h"
#include "python/native/tensor.h"
#include "tensor/tensor_proto.h"
#include "wire/reader.h"
#include "wire/writer.h"

namespace tailrace::python {
namespace {

using dumps::Mode;
using dumps::RecordFile;
using dumps::Run;

nb::bytes ToBytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

template <class Range, class Convert>
nb::object TupleOrNone(const Range& items, Convert convert) {
  if (items.empty()) return nb::none();
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return nb::tuple(list);
}

nb::object IdsOrNone(const std::vector<int64_t>& ids) {
  return TupleOrNone(ids, [](int64_t id) { return id; });
}

nb::object CountOrNone(const dumps::Health::Count& count) {
  return count ? nb::cast(*count) : nb::none();
}

// A list of numbers, or None if the mode keeps no summary of the tensor.
nb::object Summary(Mode mode, const dumps::Bytes& proto) {
  if (mode == Mode::kFullTensor || mode == Mode::kNoTensor) return nb::none();
  const dumps::StoredTensor tensor(proto);
  if (!tensor.is_real()) return nb::none();
  std::vector<double> values(tensor.size());
  tensor.Widen(0, values);
  nb::list list;
  for (const double value : values) list.append(value);
  return list;
}

nb::object TensorOrNone(std::string_view proto) {
  const DType dtype = DecodeTensorHeader(proto).dtype();
  if (SizeOf(dtype) == 0 || kObjectTypes.contains(dtype)) return nb::none();
  return ToPython(DecodeTensor(proto));
}

nb::object DamageOf(const dumps::Damage& damage) {
  return nb::make_tuple(ToBytes(damage.path), damage.kind == dumps::Damage::kMissing,
                        ToPythonText(ToString(damage)));
}

nb::list ListRuns(nb::handle root) {
  nb::list runs;
  for (const dumps::RunFiles& run : dumps::ListRuns(std::string(ToText(root)))) {
    runs.append(nb::make_tuple(ToBytes(run.folder), TupleOrNone(run.prefixes, ToBytes),
                               ToPythonText(run.metadata_damage), ToPythonText(run.run_id),
                               ToPythonText(run.tensorflow_version), ToPythonText(run.file_version),
                               run.starting_wall_time));
  }
  return runs;
}

// Each field as its number and bytes or an integer. Field `double_field` holds a double.
nb::list SplitMessage(nb::handle message, uint32_t double_field) {
  nb::list fields;
  for (wire::Reader r(ToText(message)); r.Next();) {
    nb::object value = r.is_bytes()                ? nb::object(ToBytes(r.Bytes()))
                       : r.field() == double_field ? nb::cast(r.Double())
                                                   : nb::cast(r.Int());
    fields.append(nb::make_tuple(r.field(), value));
  }
  return fields;
}

nb::list SplitPacked(nb::handle bytes) {
  nb::list numbers;
  for (std::string_view rest = ToText(bytes); !rest.empty();) {
    numbers.append(static_cast<int64_t>(wire::Reader::TakeVarint(rest)));
  }
  return numbers;
}

const std::vector<dumps::Event>& EventsOf(const Run& run, bool traces) {
  return traces ? run.traces() : run.executions();
}

// make(wall_time, locator, op_type, op_name, output_slot, graph_id) for each.
nb::list TraceDigests(Run& run, size_t begin, size_t end, nb::handle make) {
  nb::list digests;
  std::vector<nb::object> names(3 * run.program().ops().size());
  for (size_t i = begin; i < end; ++i) {
    const dumps::Event event = run.traces().at(i);
    nb::object* name = &names[3 * event.op];
    if (!name[0].is_valid()) {
      const dumps::GraphOp& op = run.program().ops()[event.op];
      name[0] = ToPythonText(op.type);
      name[1] = ToPythonText(op.name);
      name[2] = ToPythonText(run.program().graphs()[op.graph].id);
    }
    digests.append(make(event.wall_time, nb::make_tuple(event.set, event.offset), name[0], name[1],
                        event.slot, name[2]));
  }
  return digests;
}

// make(wall_time, locator, op_type, output_tensor_device_ids) for each.
nb::list ExecutionDigests(Run& run, size_t begin, size_t end, nb::handle make) {
  nb::list digests;
  for (size_t i = begin; i < end; ++i) {
    const uint64_t offset = run.executions().at(i).offset;
    const dumps::Execution& execution = run.ReadExecution(offset);
    digests.append(make(execution.wall_time, offset, ToPythonText(execution.op_type),
                        IdsOrNone(execution.device_ids)));
  }
  return digests;
}

nb::object ExecutionDetails(Run& run, uint64_t offset) {
  const dumps::Execution& execution = run.ReadExecution(offset);
  const dumps::CodeLocation location(execution.code_location);
  const nb::object frames = TupleOrNone(location.frame_ids, ToPythonText);
  const auto summary = [&](const dumps::Bytes& proto) { return Summary(execution.mode, proto); };
  const bool has_summaries =
      execution.mode != Mode::kFullTensor && execution.mode != Mode::kNoTensor;
  return nb::make_tuple(ToPythonText(location.host_name),
                        frames.is_none() ? nb::object(nb::tuple()) : frames,
                        static_cast<int>(execution.mode), ToPythonText(execution.graph_id),
                        IdsOrNone(execution.input_ids), IdsOrNone(execution.output_ids),
                        has_summaries ? TupleOrNone(execution.tensors, summary) : nb::none());
}

nb::object TraceDetails(Run& run, size_t set, uint64_t offset) {
  const dumps::Trace trace = run.ReadTrace(set, offset);
  return nb::make_tuple(static_cast<int>(trace.mode), Summary(trace.mode, trace.tensor),
                        ToPythonText(trace.device_name));
}

// The arguments of an InfNanAlert for each bad tensor, until there are `most`.
nb::list Alerts(Run& run, bool traces, size_t begin, size_t end, size_t most) {
  nb::list alerts;
  for (size_t i = begin; i < end && alerts.size() < most; ++i) {
    const dumps::Event event = EventsOf(run, traces).at(i);
    if (!IsBad(event.state)) continue;
    const size_t outputs = traces ? 1 : run.ReadExecution(event.offset).tensors.size();
    for (int32_t slot = 0; slot < outputs; ++slot) {
      const dumps::Health health = run.ReadHealth(event, slot);
      if (!IsBad(health.state)) continue;
      const nb::object index = nb::cast(i), none = nb::none();
      alerts.append(nb::make_tuple(event.wall_time, ToPythonText(run.OpType(event)),
                                   event.slot + slot, CountOrNone(health.size),
                                   CountOrNone(health.negative_inf),
                                   CountOrNone(health.positive_inf), CountOrNone(health.nan),
                                   traces ? none : index, traces ? index : none));
    }
  }
  return alerts;
}

nb::list Stack(Run& run, nb::handle frame_ids) {
  std::string location;
  wire::Writer writer(location);
  for (const nb::handle id : frame_ids) {
    wire::AddBytes(writer, tfdbg::CodeLocation::kStackFrameIds, ToText(id));
  }
  nb::list stack;
  for (const dumps::Frame& frame : run.program().Stack(location)) {
    stack.append(nb::make_tuple(ToPythonText(run.program().source_files()[frame.file].path),
                                frame.line, ToPythonText(frame.function)));
  }
  return stack;
}

void BindRecordFile(nb::module_& module) {
  nb::class_<RecordFile>(module, "RecordFile")
      .def("__init__", [](RecordFile* self,
                          nb::handle path) { new (self) RecordFile(std::string(ToText(path))); })
      .def("refresh", &RecordFile::Refresh)
      .def("next",
           [](RecordFile& file) {
             nb::object found = nb::none();
             file.Next([&](dumps::Bytes record, uint64_t offset) {
               const dumps::Envelope checked(record.view);
               found = nb::make_tuple(ToBytes(record.view), offset);
             });
             return found;
           })
      .def("at", [](RecordFile& file, uint64_t offset) { return ToBytes(file.At(offset).view); })
      .def("damage", [](RecordFile& file) -> nb::object {
        const std::optional<dumps::Damage>& damage = file.damage();
        return damage ? DamageOf(*damage) : nb::none();
      });
}

void BindRun(nb::module_& module) {
  nb::class_<Run>(module, "DumpRun")
      .def("__init__",
           [](Run* self, nb::handle prefixes) {
             dumps::RunFiles files;
             for (const nb::handle each : prefixes) files.prefixes.emplace_back(ToText(each));
             new (self) Run(std::move(files));
           })
      .def("update", &Run::Update)
      .def("damage", [](Run& run) { return TupleOrNone(run.damage(), DamageOf); })
      .def("count", [](Run& run, bool traces) { return EventsOf(run, traces).size(); })
      .def("trace_digests", TraceDigests)
      .def("execution_digests", ExecutionDigests)
      .def("trace_details", TraceDetails)
      .def("execution_details", ExecutionDetails)
      .def("alerts", Alerts)
      .def("stack", Stack)
      .def("source_files", [](Run& run) {
        return TupleOrNone(run.program().source_files(), [](const dumps::SourceFile& file) {
          return nb::make_tuple(ToPythonText(file.host_name), ToPythonText(file.path), file.offset);
        });
      });
}

}  // namespace

void BindDumpReaders(nb::module_& module) {
  BindRecordFile(module);
  BindRun(module);
  module.def("list_dump_runs", ListRuns);
  module.def("split_message", SplitMessage);
  module.def("split_packed", SplitPacked);
  module.def("decode_dumped_tensor", [](nb::handle proto) { return TensorOrNone(ToText(proto)); });
}

}  // namespace tailrace::python
