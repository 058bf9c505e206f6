"""A policy pack that judges nothing: it writes the engine's requests down, in the format of the shared recordings."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict
from pulumi.runtime.proto import analyzer_pb2, analyzer_pb2_grpc, plugin_pb2

analyzed = []


class Recorder(analyzer_pb2_grpc.AnalyzerServicer):
    def GetPluginInfo(self, request, context):
        return plugin_pb2.PluginInfo(version="1.0.0")

    def GetAnalyzerInfo(self, request, context):
        return analyzer_pb2.AnalyzerInfo(name="recorder", version="1.0.0")

    def Configure(self, request, context):
        return Empty()

    def Remediate(self, request, context):
        return analyzer_pb2.RemediateResponse()

    def Analyze(self, request, context):
        analyzed.append(MessageToDict(request))
        return analyzer_pb2.AnalyzeResponse()

    def AnalyzeStack(self, request, context):
        recording = {"analyze": analyzed, "analyzeStack": MessageToDict(request)}
        Path(os.environ["RECORDING"]).write_text(json.dumps(recording))
        return analyzer_pb2.AnalyzeResponse()


server = grpc.server(ThreadPoolExecutor(1))
analyzer_pb2_grpc.add_AnalyzerServicer_to_server(Recorder(), server)
print(server.add_insecure_port("127.0.0.1:0"), flush=True)
server.start()
server.wait_for_termination()
