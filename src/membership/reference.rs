//! The choice of the group that covariates are compared with.

use super::Membership;
use crate::{
    Error, Model, Result,
    data::{list, quote},
    message::Setting,
};

impl Model {
    /// The same model, with [its covariates](Self::covariates)' log-odds against another group. `group` is a group's
    /// name or, failing that, its number. Nothing is refitted, no prediction changes, and the choice is saved.
    ///
    /// ```
    /// use fabmix::{ColumnType, Frame, Learner, Roles, Table};
    ///
    /// let roles = Roles::new().covariates(["GPA"]).column_type(["GPA"], ColumnType::Gaussian);
    /// let table = Table::new(&Frame::read("datasets/cheating.csv")?, &roles)?;
    /// let model = Learner::new().components(2).fit(&table)?.with_names(["honest", "cheats"])?;
    /// let covariates = model.with_reference("cheats")?.covariates().expect("there are two groups");
    /// assert!(covariates.coefficients[1].group == 0 && covariates.coefficients[1].odds_ratio > Some(1.0));
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn with_reference(&self, group: impl ToString) -> Result<Self> {
        let refuse = |fault| Error::option(Setting::Reference, fault);
        let mut model = self.clone();
        let regression = match &mut model.membership {
            Membership::Logit(regression) | Membership::Stepwise { covariates: regression, .. }
                if self.covariates().is_some() =>
            {
                regression
            }
            _ if self.n_groups() == 1 => {
                return Err(refuse(message!["there is one group, so no other is compared with it"]));
            }
            _ => {
                let fault = "these groups were not regressed on covariates; fit them with ";
                return Err(refuse(message![fault, Setting::Covariates]));
            }
        };
        let (group, names) = (group.to_string(), self.group_names());
        let numbered = || (0..names.len()).find(|&index| group.trim().parse() == Ok(self.number(index)));
        regression.reference =
            names.iter().position(|name| name == group.trim()).or_else(numbered).ok_or_else(|| {
                let named =
                    if self.has_names() { format!(", or one of {}", list(&names)) } else { String::new() };
                let choice = format!(
                    "give a number from {} to {}{named}",
                    self.number(0),
                    self.number(names.len() - 1)
                );
                refuse(message![format!("there is no group {}; {choice}", quote(&group))])
            })?;
        Ok(model)
    }

    /// A refit has the reference of the model that it went on from, if it has that model's groups.
    pub(crate) fn keep_reference_of(&mut self, start: &Self) {
        if let (Membership::Logit(ours), Some(theirs)) = (&mut self.membership, start.membership.regression())
            && ours.group_of == theirs.group_of
        {
            ours.reference = theirs.reference;
        }
    }
}
