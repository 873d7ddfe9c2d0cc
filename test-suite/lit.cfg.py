# Lets LLVM's lit run these tests too, for comparison: lit --path LLVM_BIN test-suite
# litrun reads lit.toml instead.
import lit.formats

config.name = "gpu"
config.suffixes = [".ll"]
config.test_format = lit.formats.ShTest()
