//! The local time zone, which an isolate reads from the system when a script first needs it.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use smallblock_vm::Vm;

use super::calendar::{DAYS_PER_ERA, MAX_TIME, MS_PER_DAY};

struct Local(TimeZone);

impl Default for Local {
    fn default() -> Local {
        Local(TimeZone::try_system().unwrap_or(TimeZone::UTC))
    }
}

/// An instant within `jiff`'s range to which the same rules apply.
fn equivalent(time: i64) -> Timestamp {
    const ERA: i64 = DAYS_PER_ERA * MS_PER_DAY;
    let time = if time > 2 * ERA { ERA + time % ERA } else { time.max(-2 * ERA) };
    Timestamp::from_second(time.div_euclid(1000)).unwrap_or_default()
}

/// How many milliseconds local time is ahead of UTC at an instant.
pub fn offset(vm: &mut Vm, time: i64) -> i64 {
    i64::from(vm.extension::<Local>().0.to_offset(equivalent(time)).seconds()) * 1000
}

pub fn name(vm: &mut Vm, time: i64) -> String {
    match vm.extension::<Local>().0.to_offset_info(equivalent(time)).abbreviation() {
        "UTC" => "Coordinated Universal Time".into(),
        abbreviation => abbreviation.into(),
    }
}

/// <https://tc39.es/ecma262/#sec-utc-t>. A skipped or repeated local time takes the offset from before the change.
pub fn to_utc(vm: &mut Vm, local: f64) -> f64 {
    if local.is_nan() || local.abs() > MAX_TIME + MS_PER_DAY as f64 {
        return f64::NAN;
    }
    let local = local as i64;
    let (before, after) = (offset(vm, local - MS_PER_DAY), offset(vm, local + MS_PER_DAY));
    let has_changed = before != after && offset(vm, local - before) != before && offset(vm, local - after) == after;
    (local - if has_changed { after } else { before }) as f64
}
