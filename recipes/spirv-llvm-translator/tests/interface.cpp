// Calls the library as a driver would, through its public header alone.
#define _SPIRV_SUPPORT_TEXT_FMT
#include <LLVMSPIRVLib.h>

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/SourceMgr.h>

#include <algorithm>
#include <sstream>

static const char *const Source = R"(
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown"

declare i32 @_Z20__spirv_SpecConstantii(i32, i32)

define spir_kernel void @fill(ptr addrspace(1) %out) {
  %value = call i32 @_Z20__spirv_SpecConstantii(i32 42, i32 7)
  store i32 %value, ptr addrspace(1) %out
  ret void
}
)";

static std::string Error;

#define CHECK(Condition)                                                        \
  do {                                                                          \
    if (!(Condition)) {                                                         \
      std::cerr << "line " << __LINE__ << ": " #Condition " " << Error << '\n'; \
      return 1;                                                                 \
    }                                                                           \
  } while (false)

int main() {
  llvm::LLVMContext Context;
  llvm::SMDiagnostic Diagnostic;
  auto Module = llvm::parseAssemblyString(Source, Diagnostic, Context);
  CHECK(Module);

  std::ostringstream Written;
  CHECK(llvm::writeSpirv(Module.get(), Written, Error));
  std::string Binary = Written.str();
  CHECK(SPIRV::isSpirvBinary(Binary));
  CHECK(!SPIRV::isSpirvBinary(Source));

  std::istringstream ForReport(Binary);
  auto Report = SPIRV::getSpirvReport(ForReport);
  CHECK(Report);
  auto Names = SPIRV::formatSpirvReport(*Report);
  CHECK(Names.AddrModel == "Physical64" && Names.MemoryModel == "OpenCL");
  CHECK(std::count(Names.Capabilities.begin(), Names.Capabilities.end(), "Kernel") == 1);

  std::istringstream ForConstants(Binary);
  std::vector<llvm::SpecConstInfoTy> Constants;
  CHECK(llvm::getSpecConstInfo(ForConstants, Constants) && Constants.size() == 1);
  CHECK(Constants[0].ID == 42 && Constants[0].Size == 4 && Constants[0].Type == "i32");

  std::string Text, Again;
  CHECK(SPIRV::convertSpirv(Binary, Text, Error, true));
  CHECK(Text.find("EntryPoint") != std::string::npos && !SPIRV::isSpirvBinary(Text));
  CHECK(SPIRV::convertSpirv(Text, Again, Error, false));
  CHECK(Again == Binary);

  llvm::LLVMContext Fresh;
  llvm::Module *Read = nullptr;
  std::istringstream ForReading(Binary);
  CHECK(llvm::readSpirv(Fresh, ForReading, Read, Error));
  std::unique_ptr<llvm::Module> Owner(Read);
  CHECK(Read->getFunction("fill") && Read->getFunction("fill")->getCallingConv() == llvm::CallingConv::SPIR_KERNEL);
}
