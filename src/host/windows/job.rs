//! A job object: a set of processes that none of them can leave, and that can be ended together.

#![allow(unsafe_code, reason = "the standard library has no job objects")]

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{io, ptr, thread};

use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED};

use crate::host::Limits;

/// The longest wait for processes that have been told to end.
const TIME_TO_END: Duration = Duration::from_secs(1);

// `Child` keeps no handle of its first thread, so the process is resumed as a whole.
#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// Its processes end when this is dropped, or when this process dies.
pub(in crate::host) struct Job(OwnedHandle);

impl Job {
    pub fn new(limits: Option<Limits>) -> io::Result<Job> {
        // SAFETY: both arguments may be null, and the result is null or a handle that we own.
        let handle =
            unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = Job(handle.try_into().map_err(|_| io::Error::last_os_error())?);

        let mut rules = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        let basic = &mut rules.BasicLimitInformation;
        // A process that crashes must not wait for somebody to close a dialog.
        basic.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        if let Some(Limits { processor_time, memory }) = limits {
            basic.LimitFlags |= JOB_OBJECT_LIMIT_PROCESS_TIME | JOB_OBJECT_LIMIT_PROCESS_MEMORY;
            let ticks = processor_time.as_nanos() / 100;
            basic.PerProcessUserTimeLimit = ticks.try_into().unwrap_or(i64::MAX);
            rules.ProcessMemoryLimit = memory.try_into().unwrap_or(usize::MAX);
        }
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&rules) as u32);
        // SAFETY: `rules` is the structure of that class, and has that size.
        check(unsafe {
            SetInformationJobObject(job.handle(), class, (&raw const rules).cast(), size)
        })?;
        Ok(job)
    }

    /// The process is held until it is in the job, so that it cannot start another outside.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut child =
            command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP).spawn()?;
        let process = child.as_raw_handle();
        // SAFETY: both handles are open until `self` and `child` are dropped.
        let started = check(unsafe { AssignProcessToJobObject(self.handle(), process) })
            // SAFETY: as above.
            .and_then(|()| check((unsafe { NtResumeProcess(process) } >= 0).into()));
        started.inspect_err(|_| _ = child.kill())?;
        Ok(child)
    }

    fn has_processes(&self) -> bool {
        let mut account = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&account) as u32);
        let place = (&raw mut account).cast();
        // SAFETY: `account` is the structure of that class, and has that size. A failure leaves it
        // zero.
        unsafe { QueryInformationJobObject(self.handle(), class, place, size, ptr::null_mut()) };
        account.ActiveProcesses > 0
    }

    fn handle(&self) -> HANDLE {
        self.0.as_raw_handle()
    }
}

impl Drop for Job {
    /// Waits for the processes to go, as their files cannot be removed until then.
    fn drop(&mut self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.handle(), 1) };
        let started = Instant::now();
        while self.has_processes() && started.elapsed() < TIME_TO_END {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded != 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
