/* A server and its client on loopback, which take turns in one thread; and a Unix socket. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/un.h>
#include <unistd.h>

int main(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	const struct sockaddr_un missing = { AF_UNIX, "no-such-socket" };
	int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, IPPROTO_TCP);
	int client = socket(AF_INET, SOCK_STREAM, 0), poller = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event event = { EPOLLIN };
	socklen_t size = sizeof(address);
	const int yes = 1;
	char byte;

	setsockopt(server, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
	if (bind(server, (struct sockaddr *)&address, size) || listen(server, 1) ||
	    getsockname(server, (struct sockaddr *)&address, &size) ||
	    connect(client, (struct sockaddr *)&address, size))
		return 1;

	int peer = accept(server, NULL, NULL);

	setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
	epoll_ctl(poller, EPOLL_CTL_ADD, peer, &event);
	send(client, "x", 1, MSG_NOSIGNAL);
	epoll_wait(poller, &event, 1, -1);
	recv(peer, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
	shutdown(client, SHUT_WR);
	return !connect(socket(AF_UNIX, SOCK_DGRAM, 0), (const struct sockaddr *)&missing,
			sizeof(missing));
}
