// The functions of simulator.h, which both libraries export.
#include <mutex>
#include <string>

#include "xla/simulator/device.h"
#include "xla/simulator/simulator.h"

using xla::sim::TheDevice;

int tegulaSimSetTarget(const char* target) {
  std::lock_guard lock(TheDevice().mutex());
  return TheDevice().SetTarget(target ? target : "") ? 0 : 1;
}

const char* tegulaSimLastError() {
  thread_local std::string text;
  std::lock_guard lock(TheDevice().mutex());
  text = TheDevice().last_error();
  return text.c_str();
}

void tegulaSimReadCounters(TegulaSimCounters* counters) {
  std::lock_guard lock(TheDevice().mutex());
  TegulaSimCounters taken = TheDevice().TakeCounters();
  if (counters) *counters = taken;
}
