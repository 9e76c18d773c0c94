// Once Python is shutting down, it ends any other thread that asks for the GIL with pthread_exit.
// That can happen wherever a binding takes the GIL back, calls Python, or has NumPy copy an array.
// glibc then unwinds the thread's stack, which aborts the process at the first noexcept function,
// and frees Python objects without the GIL. So such a thread sleeps until the process is gone, as
// Python 3.14 itself arranges. Other systems end the thread without unwinding it.

#if defined(__linux__)

#include <unistd.h>
#include <unwind.h>

// The unwinder asks this routine of the C++ ABI about each frame, before it runs any destructor
// there. For the frames of this library alone, the linker's --wrap puts ours in front of it.
extern "C" {

_Unwind_Reason_Code __real___gxx_personality_v0(int, _Unwind_Action, _Unwind_Exception_Class,
                                                _Unwind_Exception*, _Unwind_Context*);

_Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions,
                                                _Unwind_Exception_Class kind,
                                                _Unwind_Exception* exception,
                                                _Unwind_Context* context) {
  while (actions & _UA_FORCE_UNWIND) pause();
  return __real___gxx_personality_v0(version, actions, kind, exception, context);
}
}

#endif
