// Turns the signals that ask a program to stop into a flag, so that results can still be saved.
#pragma once

namespace gemm::bench {

void catch_stop_signals();
/// The signal that has come, or 0.
int stop_signal();
/// Ends the process by that signal, so that a calling script stops too. Does nothing without one.
void obey_stop_signal();

}  // namespace gemm::bench
