"""Small profiles to start from, with every field that the readers use."""

import json
import sqlite3

from dump_files import message

STATS = """profile_start_time profile_stop_time step_num is_eager _r producer peak_memory_bytes
dropped_events step_count kernel is_call shapes fused_nodes total_calls total_self_ns
shortest_self_ns longest_self_ns total_flops total_bytes most_threads threads""".split()  # noqa: SIM905


def stats(**values):
    return [
        {1: STATS.index(name) + 1, 5 if isinstance(value, str) else 4: value}
        for name, value in values.items()
    ]


def xplane():
    names = [{1: number, 2: {1: number, 2: name}} for number, name in enumerate(STATS, 1)]
    times = stats(profile_start_time=10**18, profile_stop_time=10**18 + 10**6)
    totals = stats(kernel="gemm", shapes="[2,2]", fused_nodes="a:MatMul b:Relu", total_calls=2)
    totals += stats(total_self_ns=900, total_flops=16, total_bytes=48, most_threads=2)
    events = [
        {1: 1, 2: 0, 3: 9_000_000, 4: stats(step_num=1, _r=1)},
        {1: 2, 2: 1_000_000, 3: 5_000_000, 4: stats(is_eager=1)},
        {1: 3, 2: 2_000_000, 3: 900_000, 4: [*stats(threads=2), {1: 12, 7: 3}, {1: 18, 2: 1.5}]},
    ]
    lines = [{1: thread, 2: "main", 3: 1000 * thread, 4: events} for thread in (1, 2)]
    ours = stats(producer="Tailrace 0.1.0", peak_memory_bytes=64, dropped_events=1, step_count=2)
    for producer, call, op in (([], [], []), (ours, stats(is_call=1), totals)):
        types = [
            {2: "train"},
            {2: "f:PartitionedCall", 5: call},
            {2: "a:MatMul", 4: "MatMul", 5: op},
        ]
        types = [{1: number, 2: {1: number} | kind} for number, kind in enumerate(types, 1)]
        host = {2: "/host:CPU", 3: lines, 4: types, 5: names}
        yield message(
            {1: [host, {2: "Task Environment", 5: names, 6: times + producer}], 4: "host"}
        )


KERNELS = """Step Id,Device_id,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us)
1,0,2,mm,MatMul,AI_CORE,"1700000000000010.250\t",5.5
1,0,3,hcom_allReduce__1_0_1,hcom_allReduce_,COMMUNICATION,1700000000000012.000,9
2,0,2,add,Add,AI_VECTOR_CORE,1.70000000000012E+15,1
"""
SUMMARIES = {
    3: "OP Type,Core Type,Count,Total Time(us),Min Time(us),Max Time(us)\nAdd,AI_CORE,2,3,1,2\n",
    4: "Step,Computing,Communication,Overlapped,Free,Bubble,Preparing\n1,5,4,1,2,0,1\n",
    5: "Level,API Name,Time(us),Count,Min(us),Max(us),Variance\nacl,launch,3,2,1,2,0.25\n",
}
KERNEL_TABLES = """
CREATE TABLE STRING_IDS AS SELECT 1 id, 'hcom_allReduce_' value UNION SELECT 2, 'AI_CORE';
CREATE TABLE RANK_DEVICE_MAP AS SELECT 0 rankId;
CREATE TABLE STEP_TIME AS SELECT 1 id, 100 startNs, 900 endNs UNION SELECT 2, 900, 2000;
CREATE TABLE ENUM_API_TYPE AS SELECT 1 id, 'acl' name;
CREATE TABLE CANN_API AS SELECT 110 startNs, 120 endNs, 1 type, 1 name, 7 connectionId, 3 globalTid;
CREATE TABLE TASK AS
  SELECT 200 startNs, 300 endNs, 0 deviceId, 2 streamId, 7 connectionId, 1 globalTaskId;
CREATE TABLE COMPUTE_TASK_INFO AS SELECT 1 globalTaskId, 2 name, 2 opType, 2 taskType;
CREATE TABLE COMMUNICATION_OP AS SELECT 250 startNs, 400 endNs, 1 opName;
"""
ANALYSIS_TABLES = """
CREATE TABLE StepTraceTime AS
  SELECT 1 step, 5.5 computing, 4 communication, 1 overlapped, 2 free, 0 bubble;
CREATE TABLE CommAnalyzerTime AS
  SELECT 'hcom_allReduce__1' hccl_op_name, 'g' group_name, 'step1' step, 0.5 elapse_time;
"""


def database(tables):
    connection = sqlite3.connect(":memory:")
    connection.executescript("PRAGMA page_size = 512;" + tables)
    return connection.serialize()


def trace():
    def event(phase, name, pid, **rest):
        return {"ph": phase, "name": name, "pid": pid, "tid": 1, "ts": "10.5", "dur": 4, **rest}

    processes = ["Python", "Ascend Hardware", "HCCL", "Overlap Analysis"]
    events = [
        event("M", "process_name", i, args={"name": name}) for i, name in enumerate(processes)
    ]
    events += [
        event("M", "process_labels", 1, args={"labels": "NPU 0"}),
        event("X", "ProfilerStep#1", 0, dur=20),
        event("X", "AscendCL@launch", 0, ts=12, args={"level": "acl", "shape": [1, None]}),
        event("X", "mm", 1, args={"Task Type": "AI_CORE"}),
        event("X", "hcom_allReduce__1_0_1", 2),
        event("X", "Computing", 3),
        event("s", "flow", 0, id=5, cat="async_npu"),
        event("f", "flow", 1, id=5, cat="async_npu"),
        event("C", "memory", 1, args={"KB": 2}),
    ]
    return json.dumps(events, separators=(",", ":"))


def ascend():
    call = {"hcom_allReduce__1_0_1@7": {"Communication Time Info": {"Elapse Time(ms)": 0.5}}}
    communication = json.dumps({"step1": {"collective": call}})
    clock = '{"collectionTimeBegin": "1700000000000000", "clockMonotonicRaw": "5000"}'
    yield message({1: KERNELS, 6: communication, 9: '{"rank_id": 0}', 11: KERNELS})
    yield message({2: trace(), 10: clock})
    yield message({1: KERNELS, 12: f'{{"traceEvents": {trace()}}}'})
    yield message(SUMMARIES)
    yield message({3: SUMMARIES[3], 7: database(ANALYSIS_TABLES)})
    yield message({8: database(KERNEL_TABLES)})
