//! Apps and visitors that hang up, answer early, or fall silent. The apps are a few lines on a socket, to make each race certain.

use std::{
    io::{ErrorKind, Read, Write},
    net::{TcpListener, TcpStream},
    time::Duration,
};

use crate::harness::{app::*, portal::*, *};

fn app(converse: fn(TcpStream)) -> (Project, Person, String) {
    let (project, listener) = (Project::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    project.publish_app_on(&listener.local_addr().unwrap().port().to_string());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || converse(stream));
        }
    });
    let ada = project.person("ada", "gsp-member");
    let host = project.app_of(&ada.name, "lab", json!({}));
    (project, ada, host)
}

#[test]
fn a_kept_connection_that_the_app_closes_and_an_early_refusal_are_no_502() {
    let (_project, ada, host) = app(|mut stream| {
        let mut request = [0; 4096];
        drop(stream.read(&mut request));
        if request.starts_with(b"PUT") {
            return drop(stream.write_all(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n"));
        }
        drop(stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nGET "));
        drop(stream.read(&mut request));
    });
    let mut visitor = Visitor::new(&ada);
    visitor.enter(&host, "/");
    for method in ["GET", "GET", "POST", "POST", "GET", "DELETE", "GET"] {
        visitor.send(method, &host, "/", &[]).is(200);
    }
    for _ in 0..10 {
        fetch("PUT", &PORTAL, &[("host", &host), ("cookie", &visitor.cookie(&host))], "x".repeat(16 << 20)).is(413);
    }
}

#[test]
fn an_app_that_does_not_answer_or_has_gone_gets_a_page_with_a_way_on() {
    let (project, ada, host) = app(drop);
    let mut visitor = Visitor::new(&ada);
    let page = eventually(|| Some(visitor.go(&host, "/")).filter(|page| page.code == 502).ok_or("no 502".to_owned()));
    assert_eq!(page.headers["refresh"], "3");
    assert_has(&page.text, &format!("/projects/{}/sites/lab\">Go to the portal", project.name));
    project.delete("Site", "lab");
    let page = eventually(|| Some(visitor.go(&host, "/")).filter(|page| page.code == 404).ok_or("no 404".to_owned()));
    assert!(page.text.contains("may have been deleted") && page.text.contains("Go to the portal"), "{page:?}");
}

#[test]
fn silent_and_slow_connections_are_closed() {
    let (_project, ada, host) = app(|mut stream| {
        let mut request = [0; 4096];
        drop(stream.read(&mut request));
        if request.starts_with(b"GET /endless") && stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").is_ok() {
            while stream.write_all(&request).is_ok() {}
        } else if request.starts_with(b"GET") {
            drop(stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 4\r\n\r\nGET "));
        }
        drop(stream.read_to_end(&mut Vec::new()));
    });
    let mut visitor = Visitor::new(&ada);
    visitor.enter(&host, "/");
    let to_app = format!("HTTP/1.1\r\nHost: {host}\r\nCookie: {}\r\n", visitor.cookie(&host));
    let streams = [
        format!("GET /endless {to_app}\r\n"),
        String::new(),
        "GET / HTTP/1.1\r\nHost: localhost\r\nX: ".to_owned(),
        "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n".to_owned(),
        format!("PUT / {to_app}Content-Length: 9\r\n\r\nhalf"),
    ]
    .map(|sent| {
        let mut stream = TcpStream::connect(PORTAL.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(Duration::from_mins(2))).unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        stream
    });
    let [unread, others @ ..] = streams;
    for mut stream in others {
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
    // Once the portal has closed it, what is sent to it is refused.
    eventually(|| match (&unread).write_all(b"x") {
        Err(error) if matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => Ok(()),
        outcome => Err(format!("{outcome:?}")),
    });
}
