//! R's vectors and lists as owned values. Only R's own thread may touch its objects, and the engine runs on others.

use std::ops::Index;

use savvy::{NotAvailableValue, NullSexp, OwnedListSexp, OwnedLogicalSexp, OwnedStringSexp, Sexp, TypedSexp};

/// R's `NA_integer_`.
pub const NO_INTEGER: i32 = i32::MIN;

#[derive(Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Logical(Vec<Option<bool>>),
    Integer(Vec<i32>),
    /// NaN is `NA`.
    Real(Vec<f64>),
    Text(Vec<Option<String>>),
    List(Vec<(String, Value)>),
}

impl Value {
    /// Attributes are dropped, and so is any type that a request never holds.
    pub fn from_r(object: Sexp) -> Self {
        match object.into_typed() {
            TypedSexp::Logical(flags) => Self::Logical(
                flags.as_slice_raw().iter().map(|flag| (!flag.is_na()).then_some(*flag != 0)).collect(),
            ),
            TypedSexp::Integer(integers) => Self::Integer(integers.to_vec()),
            TypedSexp::Real(reals) => Self::Real(reals.to_vec()),
            TypedSexp::String(texts) => {
                Self::Text(texts.iter().map(|text| (!text.is_na()).then(|| text.to_owned())).collect())
            }
            TypedSexp::List(list) => Self::list(list.iter().map(|(name, value)| (name, Self::from_r(value)))),
            _ => Self::Null,
        }
    }

    /// The object is not protected from R's collector, so it must be stored or returned at once.
    pub fn to_r(&self) -> savvy::Result<Sexp> {
        match self {
            Self::Null => Ok(NullSexp.into()),
            Self::Logical(flags) => {
                let mut vector = OwnedLogicalSexp::new(flags.len())?;
                for (at, flag) in flags.iter().enumerate() {
                    match flag {
                        Some(flag) => vector.set_elt(at, *flag)?,
                        None => vector.set_na(at)?,
                    }
                }
                vector.into()
            }
            Self::Integer(integers) => integers.as_slice().try_into(),
            Self::Real(reals) => {
                Vec::from_iter(reals.iter().map(|&real| if real.is_nan() { f64::na() } else { real }))
                    .try_into()
            }
            Self::Text(texts) => {
                let mut vector = OwnedStringSexp::new(texts.len())?;
                for (at, text) in texts.iter().enumerate() {
                    match text {
                        Some(text) => vector.set_elt(at, text)?,
                        None => vector.set_na(at)?,
                    }
                }
                vector.into()
            }
            Self::List(entries) => {
                let mut list =
                    OwnedListSexp::new(entries.len(), entries.iter().any(|(name, _)| !name.is_empty()))?;
                for (at, (name, value)) in entries.iter().enumerate() {
                    list.set_name(at, name)?;
                    list.set_value(at, value.to_r()?)?;
                }
                list.into()
            }
        }
    }

    pub fn list(entries: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        Self::List(entries.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// A list without names.
    pub fn each(values: impl IntoIterator<Item = Self>) -> Self {
        Self::list(values.into_iter().map(|value| ("", value)))
    }

    pub fn from_texts(texts: impl IntoIterator<Item: ToString>) -> Self {
        Self::Text(texts.into_iter().map(|text| Some(text.to_string())).collect())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Logical(flags) if flags[..] == [Some(true)])
    }

    pub fn integers(&self) -> &[i32] {
        if let Self::Integer(integers) = self { integers } else { &[] }
    }

    pub fn count(&self) -> Option<usize> {
        usize::try_from(*self.integers().first()?).ok()
    }

    pub fn reals(&self) -> &[f64] {
        if let Self::Real(reals) = self { reals } else { &[] }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(texts) = self { texts.first()?.as_deref() } else { None }
    }

    /// `NA` is spelled out.
    pub fn texts(&self) -> Vec<String> {
        let Self::Text(texts) = self else { return Vec::new() };
        texts.iter().map(|text| text.as_deref().unwrap_or("NA").to_owned()).collect()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let entries = if let Self::List(entries) = self { &entries[..] } else { &[] };
        entries.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn values(&self) -> impl Iterator<Item = &Self> {
        self.entries().map(|(_, value)| value)
    }
}

/// As in R, a name that a list lacks gives `NULL`.
impl Index<&str> for Value {
    type Output = Self;

    fn index(&self, wanted: &str) -> &Self {
        self.entries().find(|(name, _)| *name == wanted).map_or(&Self::Null, |(_, value)| value)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(vec![Some(text)])
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Logical(vec![Some(flag)])
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Integer(vec![count.try_into().unwrap_or(NO_INTEGER)])
    }
}

impl From<f64> for Value {
    fn from(real: f64) -> Self {
        Self::Real(vec![real])
    }
}

impl From<Option<f64>> for Value {
    fn from(real: Option<f64>) -> Self {
        real.unwrap_or(f64::NAN).into()
    }
}
