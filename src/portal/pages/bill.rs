//! A month's bill, for one project or for all, as a page and as CSV.

use axum::{extract::Query, response::IntoResponse};
use maud::{Markup, html};

use super::{
    layout::{Frame, short_name},
    usage::download,
};
use crate::client::{Bill, BillQuery};
use crate::portal::{problem::Outcome, words::Locale};
use crate::service::{Caller, Error, Member, usage::Record};

const MOST_ROWS: usize = 2000;

/// With the caller's own rights.
async fn of_cluster(caller: &Caller, query: &BillQuery) -> Result<Bill, Error> {
    let record = Record::read(&caller.client, &query.period()?, None).await;
    Ok(record.map_err(|error| if error.code() == Some(403) { Error::NotPlatformAdmin } else { error })?.bill())
}

pub async fn cluster_page(caller: Caller, frame: Frame, Query(query): Query<BillQuery>) -> Outcome<Markup> {
    let body = body(frame.locale, &of_cluster(&caller, &query).await?, frame.locale.about_the_bill());
    Ok(frame.cluster_page(frame.locale.bill(), &caller, &body))
}

pub async fn cluster_csv(caller: Caller, Query(query): Query<BillQuery>) -> Outcome<impl IntoResponse> {
    let bill = of_cluster(&caller, &query).await?;
    download(&format!("bill-{}", bill.month), bill.csv())
}

pub async fn page(member: Member, frame: Frame, Query(query): Query<BillQuery>) -> Outcome<Markup> {
    let (t, record) = (frame.locale, member.usage(&query.period()?).await?);
    let about = if record.only_of.is_some() { t.about_your_bill() } else { t.about_the_bill() };
    Ok(frame.project_page(t.bill(), &member, &body(t, &record.bill(), about)))
}

pub async fn csv(member: Member, Query(query): Query<BillQuery>) -> Outcome<impl IntoResponse> {
    let bill = member.usage(&query.period()?).await?.bill();
    download(&format!("bill-{}-{}", member.project, bill.month), bill.csv())
}

fn body(t: Locale, bill: &Bill, about: &str) -> Markup {
    let labels = [t.pool(), t.rate(), t.gpu_hours(), t.charged_hours()];
    let sums = |[held, charged, _]: [f64; 3]| {
        html! {
            td data-label=(labels[2]) { (format!("{held:.2}")) }
            td data-label=(labels[3]) { (format!("{charged:.2}")) }
        }
    };
    let (projects, has_people) =
        (bill.items.chunk_by(|left, right| left.project == right.project), bill.items.len() <= MOST_ROWS);
    html! {
        div.heading {
            div { h1 { (t.bill()) " " (bill.month) } p.quiet { (about) } }
            a #csv .button href={ "bill.csv?month=" (bill.month) } { (t.download_csv()) }
        }
        form.period.card method="get" {
            label { (t.month()) input type="month" name="month" value=(bill.month); }
            button #show { (t.show()) }
        }
        @if bill.items.is_empty() { div.card.empty { h2 { (t.nothing_was_held_in_period()) } } } @else {
            section.card.flush { table #bill .stacking.figures {
                thead { tr { th scope="col" { (t.owner()) } @for label in labels { th scope="col" { (label) } } } }
                @for lines in projects { tbody {
                    tr.sum { th scope="rowgroup" colspan="3" { (lines[0].project) } (sums(Bill::sums(lines))) }
                    @for it in lines.iter().filter(|_| has_people) { tr {
                        th scope="row" title=(it.owner) { @if it.owner.is_empty() { "—" } @else { (short_name(&it.owner)) } }
                        td data-label=(labels[0]) { @if it.pool.is_empty() { "—" } @else { (it.pool) } }
                        td data-label=(labels[1]) { (it.rate) }
                        (sums([it.gpu_hours, it.charged_hours, 0.0]))
                    } }
                } }
                tfoot { tr #total .sum { th scope="row" colspan="3" { (t.total()) } (sums(Bill::sums(&bill.items))) } }
            } }
        }
        @if !has_people { p.hint { (t.the_csv_has_each_owner()) } }
        @if bill.unknown_gpu_hours > 0.0 { p.hint.warning { (t.hours_that_are_left_out()) (format!("{:.2}", bill.unknown_gpu_hours)) } }
    }
}
