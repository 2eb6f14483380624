//! The numbers of system calls and environment calls.

use crate::{Dialect, Reg};

/// A set of calls: their numbers, their registers and what they do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallTable {
    Linux,
    Rars,
    Ripes,
    Venus,
    Venus164,
    Riscemu,
}

impl CallTable {
    /// The register that holds a call's number.
    pub const fn register(self) -> Reg {
        match self {
            CallTable::Venus | CallTable::Venus164 => Reg::A0,
            CallTable::Linux | CallTable::Rars | CallTable::Ripes | CallTable::Riscemu => Reg::A7,
        }
    }

    /// What `number` means to the tool, whether or not rvkit serves it.
    pub fn name(self, number: u32) -> Option<&'static str> {
        match self {
            CallTable::Linux => linux_name(number),
            CallTable::Rars => Rars::from_number(number).map(Rars::name),
            CallTable::Ripes => Ripes::from_number(number).map(Ripes::name),
            CallTable::Venus => Venus::from_number(number).map(Venus::name),
            CallTable::Venus164 => Venus164::from_number(number).map(Venus164::name),
            CallTable::Riscemu => Riscemu::from_number(number).map(Riscemu::name),
        }
    }
}

macro_rules! calls {
    ($(#[$meta:meta])* $type:ident { $($number:literal $variant:ident $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $type {
            $(#[doc = $name] $variant = $number,)*
        }

        impl $type {
            #[inline]
            pub const fn from_number(number: u32) -> Option<$type> {
                match number {
                    $($number => Some($type::$variant),)*
                    _ => None,
                }
            }

            pub const fn name(self) -> &'static str {
                match self {
                    $($type::$variant => $name,)*
                }
            }
        }
    };
}

calls! {
    /// The Linux calls that rvkit serves. The number is in `a7`.
    Linux {
        17 GetCwd "getcwd",
        29 Ioctl "ioctl",
        48 AccessAt "faccessat",
        56 OpenAt "openat",
        57 Close "close",
        62 Seek "llseek",
        63 Read "read",
        64 Write "write",
        66 WriteVector "writev",
        78 ReadLinkAt "readlinkat",
        79 FstatAt "fstatat",
        80 Fstat "fstat",
        93 Exit "exit",
        94 ExitGroup "exit_group",
        96 SetTidAddress "set_tid_address",
        98 Futex "futex",
        99 SetRobustList "set_robust_list",
        101 NanoSleep "nanosleep",
        113 ClockGetTime "clock_gettime",
        115 ClockNanoSleep "clock_nanosleep",
        129 Kill "kill",
        130 ThreadKill "tkill",
        131 ThreadGroupKill "tgkill",
        134 SignalAction "rt_sigaction",
        135 SignalMask "rt_sigprocmask",
        160 SystemName "uname",
        169 GetTimeOfDay "gettimeofday",
        172 GetPid "getpid",
        174 GetUid "getuid",
        175 GetEuid "geteuid",
        176 GetGid "getgid",
        177 GetEgid "getegid",
        178 GetTid "gettid",
        179 SystemInfo "sysinfo",
        214 Brk "brk",
        215 Munmap "munmap",
        216 Mremap "mremap",
        222 Mmap "mmap",
        226 Mprotect "mprotect",
        233 Madvise "madvise",
        258 HardwareProbe "riscv_hwprobe",
        259 FlushInstructions "riscv_flush_icache",
        261 ResourceLimit "prlimit64",
        278 GetRandom "getrandom",
        291 Statx "statx",
        293 RestartableSequence "rseq",
        403 ClockGetTime64 "clock_gettime64",
    }
}

calls! {
    /// RARS's services. The number is in `a7`.
    Rars {
        1 PrintInt "print integer",
        2 PrintFloat "print float",
        3 PrintDouble "print double",
        4 PrintString "print string",
        5 ReadInt "read integer",
        6 ReadFloat "read float",
        7 ReadDouble "read double",
        8 ReadString "read string",
        9 Sbrk "sbrk",
        10 Exit "exit",
        11 PrintChar "print character",
        12 ReadChar "read character",
        17 WorkingDirectory "working directory",
        30 Time "time",
        31 Midi "MIDI note",
        32 Sleep "sleep",
        33 MidiAndWait "MIDI note and wait",
        34 PrintHex "print hex",
        35 PrintBinary "print binary",
        36 PrintUnsigned "print unsigned",
        40 Seed "seed a generator",
        41 RandomInt "random integer",
        42 RandomBelow "random integer below a bound",
        43 RandomFloat "random float",
        44 RandomDouble "random double",
        50 ConfirmDialog "yes/no dialog",
        51 IntDialog "integer input dialog",
        52 FloatDialog "float input dialog",
        53 DoubleDialog "double input dialog",
        54 StringDialog "string input dialog",
        55 MessageDialog "message dialog",
        56 MessageIntDialog "message dialog with an integer",
        57 Close "close",
        58 MessageDoubleDialog "message dialog with a double",
        59 MessageStringDialog "message dialog with a string",
        60 MessageFloatDialog "message dialog with a float",
        62 Seek "seek",
        63 Read "read",
        64 Write "write",
        93 ExitWithStatus "exit with a status",
        1024 Open "open",
    }
}

calls! {
    /// Venus's services. The number is in `a0`.
    Venus {
        1 PrintInt "print integer",
        4 PrintString "print string",
        5 Atoi "atoi",

        9 Sbrk "sbrk",
        10 Exit "exit",
        11 PrintChar "print character",
        13 Open "open",
        14 Read "read",
        15 Write "write",
        16 Close "close",
        17 ExitWithStatus "exit with a status",
        18 Flush "flush",
        19 EndOfFile "end of file?",
        20 Error "error?",
        34 PrintHex "print hex",
        0x3cc Allocator "allocator",
    }
}

calls! {
    /// Ripes's services. The number is in `a7`.
    Ripes {
        1 PrintInt "print integer",
        2 PrintFloat "print float",
        4 PrintString "print string",
        10 Exit "exit",
        11 PrintChar "print character",
        17 WorkingDirectory "working directory",
        30 Time "time",
        31 Cycles "cycle count",
        34 PrintHex "print hex",
        35 PrintBinary "print binary",
        36 PrintUnsigned "print unsigned",
        57 Close "close",
        62 Seek "seek",
        63 Read "read",
        64 Write "write",
        80 Fstat "fstat",
        93 ExitWithStatus "exit with a status",
        214 Brk "brk",
        1024 Open "open",
    }
}

calls! {
    /// Venus164's services. The number is in `a0`.
    Venus164 {
        1 PrintInt "print integer",
        4 PrintString "print string",
        8 ReadString "read string",
        9 Sbrk "sbrk",
        10 Exit "exit",
        11 PrintChar "print character",
        17 ExitWithStatus "exit with a status",
        18 FillLine "fill the line buffer",
    }
}

calls! {
    /// riscemu's services. The number is in `a7`.
    Riscemu {
        63 Read "read",
        64 Write "write",
        93 Exit "exit",
        1024 Open "open",
        1025 Close "close",
    }
}

/// What `number` means in `dialect`, whether or not rvkit serves it.
pub fn name(dialect: Dialect, number: u32) -> Option<&'static str> {
    dialect.calls().name(number)
}

fn linux_name(number: u32) -> Option<&'static str> {
    let (first, names) = LINUX_NAMES.iter().rfind(|&&(first, _)| first <= number)?;
    names.split(' ').nth((number - first) as usize)
}

/// Runs of consecutive Linux calls, each with its first number.
#[rustfmt::skip]
const LINUX_NAMES: &[(u32, &str)] = &[
    (0, "\
        io_setup io_destroy io_submit io_cancel io_getevents setxattr lsetxattr fsetxattr \
        getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr \
        fremovexattr getcwd lookup_dcookie eventfd2 epoll_create1 epoll_ctl epoll_pwait dup dup3 \
        fcntl inotify_init1 inotify_add_watch inotify_rm_watch ioctl ioprio_set ioprio_get flock \
        mknodat mkdirat unlinkat symlinkat linkat renameat umount2 mount pivot_root nfsservctl \
        statfs fstatfs truncate ftruncate fallocate faccessat chdir fchdir chroot fchmod \
        fchmodat fchownat fchown openat close vhangup pipe2 quotactl getdents64 llseek read \
        write readv writev pread64 pwrite64 preadv pwritev sendfile pselect6 ppoll signalfd4 \
        vmsplice splice tee readlinkat fstatat fstat sync fsync fdatasync sync_file_range \
        timerfd_create timerfd_settime timerfd_gettime utimensat acct capget capset personality \
        exit exit_group waitid set_tid_address unshare futex set_robust_list get_robust_list \
        nanosleep getitimer setitimer kexec_load init_module delete_module timer_create \
        timer_gettime timer_getoverrun timer_settime timer_delete clock_settime clock_gettime \
        clock_getres clock_nanosleep syslog ptrace sched_setparam sched_setscheduler \
        sched_getscheduler sched_getparam sched_setaffinity sched_getaffinity sched_yield \
        sched_get_priority_max sched_get_priority_min sched_rr_get_interval restart_syscall kill \
        tkill tgkill sigaltstack rt_sigsuspend rt_sigaction rt_sigprocmask rt_sigpending \
        rt_sigtimedwait rt_sigqueueinfo rt_sigreturn setpriority getpriority reboot setregid \
        setgid setreuid setuid setresuid getresuid setresgid getresgid setfsuid setfsgid times \
        setpgid getpgid getsid setsid getgroups setgroups uname sethostname setdomainname \
        getrlimit setrlimit getrusage umask prctl getcpu gettimeofday settimeofday adjtimex \
        getpid getppid getuid geteuid getgid getegid gettid sysinfo mq_open mq_unlink \
        mq_timedsend mq_timedreceive mq_notify mq_getsetattr msgget msgctl msgrcv msgsnd semget \
        semctl semtimedop semop shmget shmctl shmat shmdt socket socketpair bind listen accept \
        connect getsockname getpeername sendto recvfrom setsockopt getsockopt shutdown sendmsg \
        recvmsg readahead brk munmap mremap add_key request_key keyctl clone execve mmap \
        fadvise64 swapon swapoff mprotect msync mlock munlock mlockall munlockall mincore \
        madvise remap_file_pages mbind get_mempolicy set_mempolicy migrate_pages move_pages \
        rt_tgsigqueueinfo perf_event_open accept4 recvmmsg"),
    (258, "\
        riscv_hwprobe riscv_flush_icache wait4 prlimit64 fanotify_init fanotify_mark \
        name_to_handle_at open_by_handle_at clock_adjtime syncfs setns sendmmsg process_vm_readv \
        process_vm_writev kcmp finit_module sched_setattr sched_getattr renameat2 seccomp \
        getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 copy_file_range \
        preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx io_pgetevents rseq \
        kexec_file_load"),
    (403, "\
        clock_gettime64 clock_settime64 clock_adjtime64 clock_getres_time64 \
        clock_nanosleep_time64 timer_gettime64 timer_settime64 timerfd_gettime64 \
        timerfd_settime64 utimensat_time64 pselect6_time64 ppoll_time64"),
    (416, "\
        io_pgetevents_time64 recvmmsg_time64 mq_timedsend_time64 mq_timedreceive_time64 \
        semtimedop_time64 rt_sigtimedwait_time64 futex_time64 sched_rr_get_interval_time64 \
        pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree move_mount \
        fsopen fsconfig fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd \
        faccessat2 process_madvise epoll_pwait2 mount_setattr quotactl_fd \
        landlock_create_ruleset landlock_add_rule landlock_restrict_self"),
    (448, "\
        process_mrelease futex_waitv set_mempolicy_home_node"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_served_linux_calls_have_their_kernel_names() {
        for number in 0..500 {
            if let Some(call) = Linux::from_number(number) {
                assert_eq!(linux_name(number), Some(call.name()));
            }
        }
        assert_eq!(name(Dialect::Gnu, 35), Some("unlinkat"));
        assert_eq!(name(Dialect::Gnu, 1024), None);
    }
}
