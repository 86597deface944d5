// For each integer instruction of a module, and each place to insert before, print LLVM's own answer:
// function, place, isSafeToExpandAt, width and expression, with tabs between them.
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

int main(int, char **arguments) {
  LLVMContext context;
  SMDiagnostic error;
  auto module = parseIRFile(arguments[1], error, context);
  if (!module)
    return 2;
  TargetLibraryInfoImpl library(module->getTargetTriple());
  for (Function &function : *module) {
    if (function.isDeclaration() || function.getInstructionCount() > 80)
      continue;
    TargetLibraryInfo calls(library);
    AssumptionCache assumptions(function);
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    ScalarEvolution evolution(function, calls, assumptions, dominators, loops);
    SCEVExpander expander(evolution, "probe");
    SetVector<const SCEV *> expressions;
    for (Instruction &each : instructions(function))
      if (evolution.isSCEVable(each.getType()) && dominators.isReachableFromEntry(each.getParent()))
        expressions.insert(evolution.getSCEV(&each));
    for (Loop *loop : loops.getLoopsInPreorder())
      if (evolution.hasLoopInvariantBackedgeTakenCount(loop))
        expressions.insert(evolution.getBackedgeTakenCount(loop));
    for (const SCEV *expression : expressions)
      for (Instruction &place : instructions(function)) {
        if (isa<PHINode>(place) || place.isEHPad() || !dominators.isReachableFromEntry(place.getParent()) ||
            (!place.isTerminator() && place.getType()->isVoidTy()))
          continue;
        function.printAsOperand(outs(), false);
        outs() << '\t';
        (place.isTerminator() ? (Value *)place.getParent() : &place)->printAsOperand(outs(), false);
        outs() << '\t' << expander.isSafeToExpandAt(expression, &place) << '\t'
               << evolution.getTypeSizeInBits(expression->getType()) << '\t' << *expression << '\n';
      }
  }
}
