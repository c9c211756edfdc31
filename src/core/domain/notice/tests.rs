use super::*;
use crate::core::api::WebhookFormat;

fn notice(site: &str, news: News) -> Notice {
    Notice { project: "lab".into(), site: Some(site.into()), owner: Some("ada".into()), run: None, news }
}

/// Each message with its second, for notices that come at these seconds.
fn messages(coming: &[(i64, Notice)]) -> Vec<(i64, Vec<Notice>)> {
    let (mut outbox, mut sent, start) = (Outbox::default(), Vec::new(), 1_000_000);
    for second in 0..coming.last().unwrap().0 + 4000 {
        coming.iter().filter(|(at, _)| *at == second).for_each(|(_, it)| outbox.add("ada", it.clone(), start + second));
        if let Some((recipient, notices)) = outbox.next(start + second) {
            outbox.sent(&recipient, notices.len(), start + second);
            sent.push((second, notices));
        }
    }
    sent
}

#[test]
fn a_sweep_gives_a_few_summaries_and_a_warning_does_not_wait_for_them() {
    let sweep =
        |apart: i64| (0..200).map(|at| (at * apart, notice(&format!("s{at}"), News::Completed))).collect::<Vec<_>>();
    let at_once = messages(&sweep(0));
    let [(5, all)] = &at_once[..] else { panic!("{}", at_once.len()) };
    let digest = Digest::of(all, Some("https://gpu.example.edu/"), false).unwrap();
    assert_eq!(digest.title, "lab: 200 finished");
    assert!(digest.text().ends_with("s9, and 190 more\n\nhttps://gpu.example.edu/projects/lab"), "{}", digest.text());

    let mut slow = sweep(30);
    let warning =
        |at| notice("book", News::StopsSoon { at: Timestamp::from_second(at).unwrap(), cause: StopCause::Budget });
    slow.splice(150..150, [(4500, warning(1)), (4600, warning(2))]);
    let sent = messages(&slow);
    assert_eq!((sent.len(), sent.iter().map(|(_, all)| all.len()).sum::<usize>()), (9, 201));
    assert!(sent.iter().any(|(at, all)| *at == 4505 && all.contains(&warning(1))));
}

#[test]
fn a_run_that_keeps_failing_is_told_of_once() {
    let again = Notice { run: Some(Timestamp::MAX), ..notice("a", News::Failed) };
    assert_eq!(messages(&[(0, notice("a", News::Failed)), (900, notice("a", News::Failed)), (1800, again)]).len(), 2);
}

#[test]
fn a_user_name_stays_text_and_gives_an_address() {
    let hostile = Notice { owner: Some("`\n<!channel> @all [a](b)".into()), ..notice("a", News::Failed) };
    let digest = Digest::of(&[hostile], None, true).unwrap();
    assert_eq!(digest.for_chat(WebhookFormat::Text)["text"], "lab/a has failed: `  &lt;!channel&gt; @all [a](b)`");
    assert_eq!(
        digest.for_chat(WebhookFormat::Card)["attachments"][0]["content"]["body"][0]["inlines"][0]["type"],
        "TextRun"
    );
    let addresses = ["oidc:ada", "https://id.example#bo@b.edu", "system:serviceaccount:a:b"]
        .map(|user| address_of(user, Some("a.edu")));
    assert_eq!(addresses, [Some("ada@a.edu".into()), Some("bo@b.edu".into()), None]);
    assert_eq!(address_of("ada", None), None);
}
