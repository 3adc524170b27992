"""The contract, over the whole registry and both implementations."""

import bz2
import gzip
import subprocess
import zlib
from importlib.util import find_spec

import pytest

from codecbench.codecs import get_codec
from codecbench.codecs.contract import CodecContract
from codecbench.codecs.registry import BUILT_IN
from tests import foreign

MODULES = {"deflate": zlib, "gzip": gzip, "bzip2": bz2}
PROGRAMS = {"lzo": "lzop", "zstd": "zstd"}


class TestRegistry(CodecContract):
    @pytest.fixture(params=["fastest", "cluster"])
    def flavour(self, request):
        return request.param

    # Another library writes gzip's first level.
    @pytest.fixture(params=[*(kind.name for kind in BUILT_IN), "gzip:1"])
    def codec(self, request, flavour, need, tool):
        spec, self.implementation, self.tool = request.param, flavour, tool
        name = spec.partition(":")[0]
        if flavour == "cluster" and name.startswith("lzo"):
            need(find_spec("lzo"), "python-lzo")
        self.name = name
        self.notices_cuts = name != "none"
        checked = ("lzo", "zstd") if flavour == "fastest" else ()
        self.has_checksum = name in (*MODULES, *checked)
        return get_codec("bzip2:1" if name == "bzip2" else spec, flavour)  # small blocks are quick

    def peer_compress(self, data):
        if self.name in PROGRAMS:
            return self.pipe("-c", data)
        if self.name in foreign.PACKERS:
            return foreign.hadoop_block(self.name, data)
        return MODULES[self.name].compress(data, 1) if self.name in MODULES else data

    def peer_decompress(self, stored):
        if self.name in PROGRAMS:
            return self.pipe("-dc", stored)
        if self.name in foreign.PACKERS:
            return foreign.read_hadoop_blocks(self.name, stored)
        return MODULES[self.name].decompress(stored) if self.name in MODULES else stored

    def pipe(self, option, data):
        program = self.tool(PROGRAMS[self.name])
        return subprocess.run([program, option], input=data, capture_output=True, check=True).stdout
