//! What each column of a frame is for.

use super::{Recipe, wording::quote};
use crate::{
    Column, ColumnType, Distribution, Error, Frame, FrameColumn, Result, SurveyDesign, message::Setting,
};

/// Says what columns are for, where the guess should not decide.
///
/// Every list takes names and ranges: `A:F` is `A`, `F` and the columns between them. One entry
/// may hold several with commas between, as on the command line.
///
/// ```
/// use fabmix::{ColumnType, Roles};
///
/// let roles = Roles::new().ignore(["q7:q9"]).truth("species").column_type(["visits"], ColumnType::Count);
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Roles {
    ignore: Vec<String>,
    columns: Vec<String>,
    id: Vec<String>,
    describe: Vec<String>,
    truth: Option<String>,
    weights: Option<String>,
    sampling_weights: Option<String>,
    cluster: Option<String>,
    strata: Option<String>,
    covariates: Vec<String>,
    pub(super) one_step: bool,
    types: Vec<(String, Distribution)>,
    orders: Vec<(String, Vec<String>)>,
    pub(super) all_distributions: Option<Distribution>,
    pub(super) gaps_as_level: bool,
}

impl Roles {
    /// Leaves every column to the guess.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds columns to leave out.
    pub fn ignore(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.ignore.extend(names.into_iter().map(Into::into));
        self
    }

    /// Adds columns to fit, and leaves out those that have no role.
    pub fn columns(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.columns.extend(names.into_iter().map(Into::into));
        self
    }

    /// Adds identifiers, which are left out of the fit and copied into the assignments.
    pub fn id(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.id.extend(names.into_iter().map(Into::into));
        self
    }

    /// Adds outside variables, which are left out of the fit and summarised per component.
    pub fn describe(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.describe.extend(names.into_iter().map(Into::into));
        self
    }

    /// The column of known labels, which is left out of the fit and scored against it.
    pub fn truth(self, name: impl Into<String>) -> Self {
        Self { truth: Some(name.into()), ..self }
    }

    /// The column of weights. A row of weight w counts as w rows.
    pub fn weights(self, name: impl Into<String>) -> Self {
        Self { weights: Some(name.into()), ..self }
    }

    /// The column of a survey's weights. Their scale does not matter: the criteria count the effective sample size,
    /// and standard errors follow the design.
    pub fn sampling_weights(self, name: impl Into<String>) -> Self {
        Self { sampling_weights: Some(name.into()), ..self }
    }

    /// The column that names a survey's primary sampling units. It changes the standard errors, and not the fit.
    pub fn cluster(self, name: impl Into<String>) -> Self {
        Self { cluster: Some(name.into()), ..self }
    }

    /// The column that names a survey's strata. It changes the standard errors, and not the fit.
    pub fn strata(self, name: impl Into<String>) -> Self {
        Self { strata: Some(name.into()), ..self }
    }

    /// Adds predictors of membership, which are fitted after the groups and do not change them. A column of levels is
    /// compared with its first, or with the first that [`Self::order`] gives.
    pub fn covariates(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.covariates.extend(names.into_iter().map(Into::into));
        self
    }

    /// Whether the covariates are fitted jointly with the groups. Rows that lack one are then left out altogether.
    pub fn one_step(self, one_step: bool) -> Self {
        Self { one_step, ..self }
    }

    /// Overrides the guess for some columns, and gives them the type's plain distribution. A later call
    /// overrides an earlier one.
    pub fn column_type(self, names: impl IntoIterator<Item: Into<String>>, column_type: ColumnType) -> Self {
        self.distribution(names, column_type.into())
    }

    /// Overrides the guess for every fitted column that [`Self::column_type`] does not name.
    /// Identifiers, dates and free text are still set aside.
    pub fn all_types(self, column_type: ColumnType) -> Self {
        self.all_distributions(column_type.into())
    }

    /// As [`Self::column_type`], for any distribution. Heavy tails hold for all real columns or for none.
    pub fn distribution(
        mut self,
        names: impl IntoIterator<Item: Into<String>>,
        distribution: Distribution,
    ) -> Self {
        self.types.extend(names.into_iter().map(|name| (name.into(), distribution)));
        self
    }

    /// As [`Self::all_types`], for any distribution.
    pub fn all_distributions(self, distribution: Distribution) -> Self {
        Self { all_distributions: Some(distribution), ..self }
    }

    /// Gives the levels of some columns from the lowest to the highest, so that they can be ordinal. Numbers and
    /// the common English scales need no such help.
    pub fn order(
        mut self,
        names: impl IntoIterator<Item: Into<String>>,
        levels: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        let levels: Vec<String> = levels.into_iter().map(Into::into).collect();
        self.orders.extend(names.into_iter().map(|name| (name.into(), levels.clone())));
        self
    }

    /// With these covariates, each of its type and with its reference, unless others are named.
    pub(crate) fn or_covariates(mut self, covariates: &[Column], one_step: bool) -> Self {
        if !self.covariates.is_empty() {
            return self;
        }
        for column in covariates {
            let (name, reference) = (column.name(), column.levels().first());
            let column_type =
                if reference.is_some() { ColumnType::Categorical } else { ColumnType::Gaussian };
            self.covariates.push(name.to_owned());
            self.types.insert(0, (name.to_owned(), column_type.into()));
            self.orders.splice(0..0, reference.map(|level| (name.to_owned(), vec![level.clone()])));
            self.gaps_as_level |= column.has_gap_level();
        }
        Self { one_step: self.one_step || one_step, ..self }
    }

    /// With this design, unless another or frequencies are named.
    pub(crate) fn or_design(self, design: Option<&SurveyDesign>) -> Self {
        let named = [&self.weights, &self.sampling_weights, &self.cluster, &self.strata];
        match design.filter(|_| named.iter().all(|name| name.is_none())).cloned() {
            Some(SurveyDesign { sampling_weights, cluster, strata, .. }) => {
                Self { sampling_weights, cluster, strata, ..self }
            }
            None => self,
        }
    }

    /// With the roles that a model's table had, where the frame has their columns and no others are named.
    pub(crate) fn or_kept(mut self, recipe: &Recipe, frame: &Frame) -> Self {
        let named = [&self.ignore, &self.id, &self.describe, &self.covariates].into_iter().flatten();
        let taken: Vec<usize> = named.flat_map(|names| find_all(frame, names).unwrap_or_default()).collect();
        let is_free = |name: &&String| frame.position(name).is_some_and(|index| !taken.contains(&index));
        let design = [&self.weights, &self.sampling_weights, &self.cluster, &self.strata];
        if design.iter().all(|name| name.is_none()) {
            self.weights = recipe.weights.iter().find(is_free).cloned();
        }
        self.truth = self.truth.or(recipe.truth.iter().find(is_free).cloned());
        let described =
            recipe.described.iter().filter(|(name, _)| self.describe.is_empty() && is_free(&name));
        let (names, types): (Vec<String>, Vec<_>) = described.cloned().unzip();
        let types = names.iter().zip(types).filter_map(|(name, given)| Some((name.clone(), given?.into())));
        self.types.splice(0..0, types);
        self.orders
            .splice(0..0, recipe.orders.iter().filter(|(name, _)| frame.position(name).is_some()).cloned());
        self.describe(names)
    }

    /// The columns of weights, clusters and strata, each with what its cells are called.
    pub(super) fn design_in<'a>(
        &self,
        frame: &'a Frame,
    ) -> impl Iterator<Item = (FrameColumn<'a>, &'static str)> {
        let named = [
            (&self.weights, "weight"),
            (&self.sampling_weights, "weight"),
            (&self.cluster, "cluster"),
            (&self.strata, "stratum"),
        ];
        named.into_iter().filter_map(|(name, noun)| Some((frame.column(name.as_ref()?)?, noun)))
    }

    pub(super) fn general_type(&self) -> Option<ColumnType> {
        self.all_distributions?.column_type()
    }

    pub(super) fn order_of(&self, role: Role) -> Option<&[String]> {
        role.order.map(|order| &self.orders[order].1[..])
    }

    /// Whether a gap in a binary or categorical column is a level of its own, named `(missing)`.
    pub fn gaps_as_level(self, gaps_as_level: bool) -> Self {
        Self { gaps_as_level, ..self }
    }

    /// Whether each of a frame's columns has a role that needs its values.
    #[cfg(feature = "cluster")]
    pub(crate) fn used(&self, frame: &Frame) -> Result<Vec<bool>> {
        Ok(self.resolve(frame)?.into_iter().map(|role| !role.ignored || role.has_other_use()).collect())
    }

    /// The role of each of a frame's columns.
    pub(super) fn resolve(&self, frame: &Frame) -> Result<Vec<Role>> {
        let mut roles =
            vec![Role { ignored: !self.columns.is_empty(), ..Role::default() }; frame.names().len()];
        let mut mark = |names: &[String], set: &dyn Fn(&mut Role)| {
            names.iter().try_for_each(|name| {
                find_all(frame, name).map(|found| found.into_iter().for_each(|index| set(&mut roles[index])))
            })
        };
        mark(&self.columns, &|role| (role.ignored, role.is_chosen) = (false, true))?;
        mark(&self.ignore, &|role| (role.ignored, role.is_refused) = (true, true))?;
        mark(&self.id, &|role| role.id = true)?;
        mark(&self.describe, &|role| role.described = true)?;
        mark(&self.covariates, &|role| role.covariate = true)?;
        for (name, distribution) in &self.types {
            mark(std::slice::from_ref(name), &|role| role.distribution = Some(*distribution))?;
        }
        for (order, (name, _)) in self.orders.iter().enumerate() {
            mark(std::slice::from_ref(name), &|role| role.order = Some(order))?;
        }
        let mut named =
            self.types.iter().map(|(_, distribution)| distribution).chain(&self.all_distributions);
        if let Some(found) = named.find(|distribution| distribution.column_type().is_none()) {
            let problem = format!("the fit finds {found} columns by itself; leave them unnamed");
            return Err(Error::option(Setting::ColumnType, problem));
        }
        let single = |name: &String| frame.position(name).ok_or_else(|| unknown(frame, name));
        if let Some(name) = &self.truth {
            roles[single(name)?].truth = true;
        }
        for (setting, name) in
            [(Setting::Weights, &self.weights), (Setting::SamplingWeights, &self.sampling_weights)]
        {
            let Some(name) = name else { continue };
            let role = &mut roles[single(name)?];
            (role.weights, role.sampling_weights) = (true, setting == Setting::SamplingWeights);
            if role.truth {
                return Err(Error::option(
                    setting,
                    message![quote(name), " is also given to ", Setting::Truth],
                ));
            }
        }
        if let Some(name) = &self.cluster {
            roles[single(name)?].cluster = true;
        }
        if let Some(name) = &self.strata {
            roles[single(name)?].strata = true;
        }
        if self.weights.is_some()
            && roles.iter().any(|role| role.sampling_weights || role.cluster || role.strata)
        {
            let fault = "frequencies do not go with a survey's design; give its weights to ";
            return Err(Error::option(Setting::Weights, message![fault, Setting::SamplingWeights, " alone"]));
        }
        for (index, column) in frame.columns().enumerate() {
            // Ticked options are compared one by one.
            let Role { described, covariate, distribution, .. } = roles[index];
            let n_parts = column.declared().n_parts;
            if column.declared().is_split && n_parts > 0 && distribution.is_none() && (described || covariate)
            {
                roles[index] = Role { ignored: true, described: false, covariate: false, ..roles[index] };
                for part in roles[index + 1..][..n_parts].iter_mut().filter(|part| !part.is_refused) {
                    (part.described, part.covariate) =
                        (part.described || described, part.covariate || covariate);
                }
            }
            // The parts of a column are fitted in its place, and so only if it has no use of its own.
            let whole = roles[index];
            let is_used_whole = whole.is_refused || whole.has_other_use() || whole.distribution.is_some();
            for part in &mut roles[index + 1..][..n_parts] {
                part.ignored = part.is_refused || (!part.is_chosen && (is_used_whole || whole.ignored));
            }
        }
        Ok(roles)
    }
}

/// What was asked for one column. It is fitted if none of the flags is set.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Role {
    pub ignored: bool,
    /// It was named among the columns to fit.
    pub is_chosen: bool,
    /// It was named among the columns to leave out.
    is_refused: bool,
    pub id: bool,
    pub described: bool,
    pub truth: bool,
    /// Of either kind.
    pub weights: bool,
    pub sampling_weights: bool,
    pub cluster: bool,
    pub strata: bool,
    pub covariate: bool,
    pub distribution: Option<Distribution>,
    /// Which of the orders is its own.
    order: Option<usize>,
}

impl Role {
    pub fn column_type(self) -> Option<ColumnType> {
        // A slope is per unit of a number, whatever its distribution.
        let as_number =
            |found| if self.covariate && found == ColumnType::Count { ColumnType::Gaussian } else { found };
        self.distribution?.column_type().map(as_number)
    }

    pub fn has_other_use(self) -> bool {
        self.id
            || self.described
            || self.truth
            || self.weights
            || self.cluster
            || self.strata
            || self.covariate
    }

    pub fn is_fitted(self) -> bool {
        !self.ignored && !self.has_other_use()
    }
}

/// The columns that a list stands for. Commas part its entries, unless they are within a name.
pub(super) fn find_all(frame: &Frame, list: &str) -> Result<Vec<usize>> {
    /// A name is looked for across at most this many commas.
    const MOST_COMMAS: usize = 8;
    let parts: Vec<&str> = list.split(',').collect();
    let (mut rest, mut found) = (&parts[..], Vec::new());
    while let [first, ..] = rest {
        let joined = |length: usize| Some((length, frame.exact_position(&rest[..length].join(","))?));
        let (length, columns) = match (2..=rest.len().min(MOST_COMMAS + 1)).rev().find_map(joined) {
            Some((length, index)) => (length, index..=index),
            None => (1, find(frame, first)?),
        };
        found.extend(columns);
        rest = &rest[length..];
    }
    Ok(found)
}

/// The columns that a name or a range stands for. A name may itself hold a colon.
fn find(frame: &Frame, name: &str) -> Result<std::ops::RangeInclusive<usize>> {
    if let Some(index) = frame.position(name) {
        return Ok(index..=index);
    }
    let mut unmatched = name;
    for (colon, _) in name.match_indices(':') {
        let (from, to) = (&name[..colon], &name[colon + 1..]);
        match (frame.position(from), frame.position(to)) {
            (Some(from), Some(to)) => return Ok(from.min(to)..=from.max(to)),
            (Some(_), None) => unmatched = to,
            (None, Some(_)) => unmatched = from,
            (None, None) => {}
        }
    }
    Err(unknown(frame, unmatched))
}

fn unknown(frame: &Frame, name: &str) -> Error {
    Error::UnknownColumn { name: name.to_owned(), hint: frame.suggest(name) }
}
