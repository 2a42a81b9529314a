//! Looking up settings, so that those which nobody asked for can be reported.

use std::cell::RefCell;
use std::collections::HashSet;

use spelt_io::Result;

use super::syntax::Value;

/// The assignments of a file or the arguments of a call, and those to fall back on.
pub struct Keys<'a> {
    own: &'a Value,
    fallback: Option<&'a Value>,
    asked: RefCell<HashSet<String>>,
}

impl<'a> Keys<'a> {
    pub fn new(own: &'a Value, fallback: Option<&'a Value>) -> Self {
        Self { own, fallback, asked: RefCell::default() }
    }

    pub fn find(&self, key: &str) -> Option<&'a Value> {
        self.asked.borrow_mut().insert(key.to_lowercase());
        self.own.find(key).or_else(|| self.fallback?.find(key))
    }

    pub fn required(&self, key: &str) -> Result<&'a Value> {
        self.find(key).ok_or_else(|| self.own.error(format!("{key} is missing")))
    }

    /// What `read` makes of the value, or `default` if there is none.
    pub fn or<T>(
        &self,
        key: &str,
        read: impl FnOnce(&'a Value) -> Result<T>,
        default: T,
    ) -> Result<T> {
        self.find(key).map_or(Ok(default), read)
    }

    pub fn number(&self, key: &str, default: f64) -> Result<f64> {
        self.or(key, Value::number, default)
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        self.or(key, Value::flag, false)
    }

    /// A warning for each key that was not asked for, or is given twice.
    pub fn warnings(self) -> impl Iterator<Item = String> {
        let (own, asked) = (self.own, self.asked.into_inner());
        own.parts.iter().filter_map(move |part| {
            let cause = if part.key.is_empty() {
                "an argument with no name is ignored".to_owned()
            } else if !asked.contains(&part.key.to_lowercase()) {
                format!("the unknown key {} is ignored", spelt_io::quoted(&part.key))
            } else if own.find(&part.key).is_some_and(|last| !std::ptr::eq(last, part)) {
                format!("{} is given again later, and ignored here", part.key)
            } else {
                return None;
            };
            Some(part.error(cause).to_string())
        })
    }
}
