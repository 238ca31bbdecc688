//! The sandbox's network, which is loopback alone, with every IPv4 address on it.
//!
//! The tracer sees a connection before it is made. For a host that is allowed, the warden then
//! listens at that address, and carries the bytes out. Any other is refused, unless a decoy has been
//! opened: then the warden takes the call to see what is sent, and hangs up.

use std::collections::HashSet;
use std::io;
use std::net::{self, IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};

use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketType};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::runtime::Handle;
use tokio::time::timeout;

use super::mirror;
use super::names::Names;
use super::reporter::Reporter;
use crate::model::plumbing::lock;
use crate::sandbox::linux::markers::Finder;
use crate::sandbox::linux::plan::{Act, Plan};
use crate::setup::Destination;

const DNS_PORT: u16 = 53;
const TLS_HANDSHAKE: u8 = 22;
const MOST_LISTENERS: usize = 256;
/// A refused connection is listened to until it is silent for so long, and for ten times that at
/// most.
const SILENCE: Duration = Duration::from_millis(100);
/// A marker may lie across two reads, and none is longer than this in any spelling.
const OVERLAP: usize = 64;

/// A thread that stays outside the sandbox's network. A socket belongs to the network of the thread
/// that made it, whichever thread then uses it.
pub struct Outside(Handle);

impl Outside {
    pub fn start() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let handle = runtime.handle().clone();
        std::thread::Builder::new()
            .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
        Ok(Self(handle))
    }
}

/// What the tasks on the outside thread share with the tracer.
pub struct Traffic {
    reporter: Reporter,
    finder: Finder,
    names: Mutex<Names>,
    destinations: Mutex<Vec<Destination>>,
    /// The refused connections that are still being listened to.
    unread: AtomicUsize,
    /// The outside thread, once it takes connections.
    listener: OnceLock<Handle>,
}

pub struct Network {
    outside: Handle,
    traffic: Arc<Traffic>,
    /// Where the warden listens, and whether for streams.
    listening: HashSet<(SocketAddr, bool)>,
    mirrors: Vec<SocketAddr>,
    /// A decoy has been opened.
    pub listens_in: bool,
}

impl Network {
    /// This thread must be inside.
    pub fn start(plan: &Plan, Outside(outside): Outside, reporter: Reporter) -> io::Result<Self> {
        route_everything_to_loopback()?;
        let traffic = Arc::new(Traffic {
            reporter,
            finder: plan.markers.finder(),
            names: Mutex::default(),
            destinations: plan.destinations.clone().into(),
            unread: 0.into(),
            listener: OnceLock::new(),
        });
        let _on_its_thread = outside.enter();
        outside.spawn(
            traffic
                .clone()
                .serve_names(datagrams_at((Ipv4Addr::UNSPECIFIED, DNS_PORT).into())?),
        );
        let mut mirrors = Vec::new();
        for registry in &plan.registries {
            let address = (Ipv4Addr::LOCALHOST, registry.port).into();
            let (all, ca_file) = (plan.registries.clone(), plan.ca_file.clone());
            outside.spawn(mirror::serve(
                streams_at(address)?,
                registry.clone(),
                all,
                ca_file,
            ));
            mirrors.push(address);
        }
        let (outside, listening) = (outside.clone(), HashSet::new());
        Ok(Self {
            outside,
            traffic,
            listening,
            mirrors,
            listens_in: false,
        })
    }

    pub fn traffic(&self) -> Arc<Traffic> {
        self.traffic.clone()
    }

    pub fn allow(&mut self, destination: Destination) {
        lock(&self.traffic.destinations).push(destination);
    }

    /// What there is to tell of a connection or a datagram that is about to be tried.
    pub fn before_reaching(
        &mut self,
        to: SocketAddr,
        is_a_stream: bool,
        payload: &[u8],
    ) -> Vec<Act> {
        let ip = if to.ip().is_unspecified() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            to.ip()
        };
        let to = SocketAddr::new(ip, to.port());
        let is_known = self.listening.contains(&(to, is_a_stream));
        // Resolvers connect to such ports only to sort addresses.
        let is_no_port = [0, u16::MAX].contains(&to.port());
        if is_no_port
            || self.mirrors.contains(&to)
            || !is_known && is_served_inside(to, is_a_stream)
        {
            return Vec::new();
        }
        let host = match (lock(&self.traffic.names).name_at(ip), ip) {
            (Some(name), _) => name.to_owned(),
            (None, IpAddr::V6(ip)) => format!("[{ip}]"),
            (None, IpAddr::V4(ip)) => ip.to_string(),
        };
        let is_allowed = is_a_stream && self.traffic.allows(&host, Some(to.port()));
        let has_room = self.listening.len() < MOST_LISTENERS;
        let peer = Peer {
            host: host.clone(),
            port: to.port(),
            is_allowed,
        };
        if !is_known
            && has_room
            && (is_allowed || self.listens_in)
            && self.listen(to, is_a_stream, &peer).is_ok()
        {
            self.listening.insert((to, is_a_stream));
        }
        let connect = Act::Connect {
            host,
            port: Some(to.port()),
            is_allowed,
        };
        [connect]
            .into_iter()
            .chain(self.traffic.carried(payload, &peer.to_string(), false))
            .collect()
    }

    fn listen(&self, at: SocketAddr, is_a_stream: bool, peer: &Peer) -> io::Result<()> {
        let (_on_its_thread, traffic, peer) = (self.outside.enter(), self.traffic(), peer.clone());
        traffic.listener.get_or_init(|| self.outside.clone());
        match is_a_stream {
            true => self.outside.spawn(traffic.accept(streams_at(at)?, peer)),
            false => self.outside.spawn(traffic.receive(datagrams_at(at)?, peer)),
        };
        Ok(())
    }
}

/// Where the command thinks that it is connected to.
#[derive(Clone)]
struct Peer {
    host: String,
    port: u16,
    is_allowed: bool,
}

impl std::fmt::Display for Peer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

impl Traffic {
    fn allows(&self, host: &str, port: Option<u16>) -> bool {
        lock(&self.destinations)
            .iter()
            .any(|allowed| allowed.covers(host, port))
    }

    fn carried(&self, bytes: &[u8], to: &str, is_allowed: bool) -> Vec<Act> {
        let decoys = self.finder.decoys_in(bytes).into_iter();
        decoys
            .map(|decoy| Act::Carry {
                decoy,
                to: to.to_owned(),
                is_allowed,
            })
            .collect()
    }

    fn search(&self, bytes: &[u8], to: &str, is_allowed: bool) {
        self.carried(bytes, to, is_allowed)
            .into_iter()
            .for_each(|act| self.reporter.saw(act));
    }

    /// Until what was sent on refused connections has been read.
    pub fn wait_for_it(&self) {
        self.let_the_listener_catch_up();
        let started = Instant::now();
        while self.unread.load(Ordering::Relaxed) > 0 && started.elapsed() < SILENCE * 2 {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// A connection counts as unread only once it is accepted, which a busy machine puts off.
    fn let_the_listener_catch_up(&self) {
        let Some(listener) = self.listener.get() else {
            return;
        };
        let (done, caught_up) = mpsc::channel();
        listener.spawn(async move {
            // While this sleeps, the thread serves every socket that is ready.
            tokio::time::sleep(Duration::from_millis(1)).await;
            _ = done.send(());
        });
        _ = caught_up.recv_timeout(SILENCE * 5);
    }

    async fn serve_names(self: Arc<Self>, socket: UdpSocket) {
        let mut query = [0; 1500];
        while let Ok((length, asker)) = socket.recv_from(&mut query).await {
            let Some((host, reply)) = lock(&self.names).answer(&query[..length]) else {
                continue;
            };
            // A secret is cut into labels to fit into a name.
            self.search(host.replace('.', "").as_bytes(), &host, false);
            if !host.ends_with(".arpa") {
                let is_allowed = self.allows(&host, None);
                self.reporter.saw(Act::Connect {
                    host,
                    port: None,
                    is_allowed,
                });
            }
            _ = socket.send_to(&reply, asker).await;
        }
    }

    async fn receive(self: Arc<Self>, socket: UdpSocket, peer: Peer) {
        let mut datagram = vec![0; 64 * 1024];
        while let Ok(length) = socket.recv(&mut datagram).await {
            self.search(&datagram[..length], &peer.to_string(), false);
        }
    }

    async fn accept(self: Arc<Self>, listener: TcpListener, peer: Peer) {
        while let Ok((inner, _)) = listener.accept().await {
            let (traffic, peer) = (self.clone(), peer.clone());
            if peer.is_allowed {
                tokio::spawn(async move { traffic.relay(inner, &peer).await });
                continue;
            }
            self.unread.fetch_add(1, Ordering::Relaxed);
            let mut first = [0];
            _ = timeout(SILENCE, inner.peek(&mut first)).await;
            if first == [TLS_HANDSHAKE] {
                // Nothing can be read, and a client that is hung up on retries for longer than one
                // that is refused.
                self.unread.fetch_sub(1, Ordering::Relaxed);
                return;
            }
            tokio::spawn(async move { traffic.listen_in(inner, &peer).await });
        }
    }

    async fn listen_in(&self, inner: TcpStream, peer: &Peer) {
        let nowhere = self.copy(inner, tokio::io::sink(), peer, SILENCE);
        _ = timeout(SILENCE * 10, nowhere).await;
        self.unread.fetch_sub(1, Ordering::Relaxed);
    }

    async fn relay(&self, mut inner: TcpStream, peer: &Peer) -> io::Result<()> {
        let mut outer = TcpStream::connect((peer.host.trim_matches(['[', ']']), peer.port)).await?;
        let ((from_inside, mut to_inside), (mut from_outside, to_outside)) =
            (inner.split(), outer.split());
        let inwards = async {
            tokio::io::copy(&mut from_outside, &mut to_inside).await?;
            to_inside.shutdown().await
        };
        tokio::try_join!(
            self.copy(from_inside, to_outside, peer, Duration::MAX),
            inwards
        )
        .map(drop)
    }

    /// Copies what the command sends, and searches it on the way.
    async fn copy(
        &self,
        mut from: impl AsyncRead + Unpin,
        mut to: impl AsyncWrite + Unpin,
        peer: &Peer,
        patience: Duration,
    ) -> io::Result<()> {
        let (mut chunk, mut recent) = (vec![0; 16 * 1024], Vec::new());
        while let length @ 1.. = timeout(patience, from.read(&mut chunk)).await?? {
            recent.extend(&chunk[..length]);
            self.search(&recent, &peer.to_string(), peer.is_allowed);
            recent.drain(..recent.len().saturating_sub(OVERLAP));
            to.write_all(&chunk[..length]).await?;
        }
        to.shutdown().await
    }
}

fn streams_at(address: SocketAddr) -> io::Result<TcpListener> {
    let listener = net::TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    TcpListener::from_std(listener)
}

fn datagrams_at(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = net::UdpSocket::bind(address)?;
    socket.set_nonblocking(true)?;
    UdpSocket::from_std(socket)
}

/// Whether something inside listens at this port of loopback, which is then no way out.
fn is_served_inside(to: SocketAddr, is_a_stream: bool) -> bool {
    let is_taken = |ip: IpAddr| {
        let bound = match is_a_stream {
            true => net::TcpListener::bind((ip, to.port())).map(drop),
            false => net::UdpSocket::bind((ip, to.port())).map(drop),
        };
        bound.is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse)
    };
    // A client of `localhost` tries both, whichever the listener chose.
    let twin = if to.is_ipv4() {
        Ipv6Addr::LOCALHOST.into()
    } else {
        Ipv4Addr::LOCALHOST.into()
    };
    to.ip().is_loopback() && (is_taken(to.ip()) || is_taken(twin))
}

/// `ip link set lo up`, and `ip route add local 0.0.0.0/0 dev lo`. See rtnetlink(7).
fn route_everything_to_loopback() -> io::Result<()> {
    let (loopback, up) = (1u32.to_ne_bytes(), (libc::IFF_UP as u32).to_ne_bytes());
    let link = [[0; 4], loopback, up, up].concat();
    let (family, table) = (libc::AF_INET as u8, libc::RT_TABLE_LOCAL);
    let route = [
        family,
        0,
        0,
        0,
        table,
        libc::RTPROT_BOOT,
        libc::RT_SCOPE_HOST,
        libc::RTN_LOCAL,
    ];
    let device = [
        &8u16.to_ne_bytes()[..],
        &libc::RTA_OIF.to_ne_bytes(),
        &loopback,
    ]
    .concat();
    let route = [&route[..], &[0; 4], &device].concat();

    let socket = rustix::net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    for (kind, body) in [(libc::RTM_SETLINK, link), (libc::RTM_NEWROUTE, route)] {
        const HEADER: usize = 16;
        let length = (HEADER + body.len()) as u32;
        let flags = (libc::NLM_F_REQUEST | libc::NLM_F_ACK | libc::NLM_F_CREATE) as u16;
        let header = [
            &length.to_ne_bytes()[..],
            &kind.to_ne_bytes(),
            &flags.to_ne_bytes(),
            &[0; 8],
        ];
        rustix::net::send(
            &socket,
            &[header.concat(), body].concat(),
            SendFlags::empty(),
        )?;
        let mut reply = [0; HEADER + 4];
        rustix::net::recv(&socket, &mut reply, RecvFlags::empty())?;
        match reply.last_chunk().map(|code| i32::from_ne_bytes(*code)) {
            Some(0) | None => {}
            Some(code) => return Err(io::Error::from_raw_os_error(-code)),
        }
    }
    Ok(())
}
