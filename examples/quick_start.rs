//! Raises an alarm for a warm freezer, through the C interface and with no crate.
//!
//! Build it with: rustc --edition 2021 quick_start.rs -C link-args="$(pkg-config --libs infuse-read)"

use std::ffi::{c_char, c_int, c_void, CStr, CString};
use std::ptr::null_mut;

const RULES: &str = r#"
    record Reading per freezer { at: time, freezer: text, celsius: real }
    check Reading.celsius { frozen "A freezer is too warm": value <= -15 }
"#;

/// This is the start of `infuse_alarm`. The rest can be left out, since the library makes each one.
#[repr(C)]
struct Alarm {
    open: bool,
    time: i64,
    since: i64,
    name: *const c_char,
    severity: *const c_char,
    message: *const c_char,
}

type Callback<T> = Option<unsafe extern "C" fn(user: *mut c_void, result: *const T)>;

/// This is `infuse_options`, whole.
#[repr(C)]
struct Options {
    user: *mut c_void,
    on_event: Callback<c_void>,
    on_alarm: Callback<Alarm>,
    on_verdict: Callback<c_void>,
    on_refusal: Callback<c_void>,
    reorder: i64,
    max_jump: i64,
    max_elements: i64,
    max_violations: i64,
    threads: usize,
    application_clock: bool,
    all_violations: bool,
}

extern "C" {
    fn infuse_message() -> *const c_char;
    fn infuse_rules_parse(text: *const c_char, rules: *mut *mut c_void) -> c_int;
    fn infuse_rules_free(rules: *mut c_void);
    fn infuse_checker_new(rules: *const c_void, options: *const Options, checker: *mut *mut c_void) -> c_int;
    fn infuse_push_json(checker: *mut c_void, record: *const c_char, json: *const u8, size: usize, tag: u64) -> c_int;
    fn infuse_settle(checker: *mut c_void) -> c_int;
    fn infuse_checker_free(checker: *mut c_void) -> c_int;
}

unsafe fn text(pointer: *const c_char) -> String {
    CStr::from_ptr(pointer).to_string_lossy().into_owned()
}

/// A bad reading is only reported. Any other failure ends the program.
fn require(status: c_int) -> Result<(), String> {
    const OK: c_int = 0;
    const REFUSED: c_int = 1;
    let message = || unsafe { text(infuse_message()) };
    match status {
        OK => {}
        REFUSED => eprintln!("{}", message()),
        _ => return Err(message()),
    }
    Ok(())
}

unsafe extern "C" fn print_alarm(_user: *mut c_void, alarm: *const Alarm) {
    let alarm = &*alarm;
    let change = if alarm.open { "opened" } else { "closed" };
    println!("{} {}: {}", text(alarm.name), change, text(alarm.message));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rule_text = CString::new(RULES)?;
    let record = CString::new("Reading")?;
    let mut rules = null_mut();
    let mut checker = null_mut();
    unsafe {
        let options = Options { on_alarm: Some(print_alarm), ..std::mem::zeroed() };
        require(infuse_rules_parse(rule_text.as_ptr(), &mut rules))?;
        require(infuse_checker_new(rules, &options, &mut checker))?;
        infuse_rules_free(rules);

        for (minute, celsius) in [-18.2, -14.5, -17.9].into_iter().enumerate() {
            let json = format!(r#"{{"at": "2026-04-03T12:0{minute}:00Z", "freezer": "north", "celsius": {celsius}}}"#);
            require(infuse_push_json(checker, record.as_ptr(), json.as_ptr(), json.len(), 0))?;
        }
        require(infuse_settle(checker))?;
        require(infuse_checker_free(checker))?;
    }
    Ok(())
}
