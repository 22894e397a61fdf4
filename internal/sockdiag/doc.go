// Package sockdiag asks Linux about TCP sockets. netlink.SocketGet would walk every socket
// of the machine, and miss IPv4 clients of an IPv6 listener.
package sockdiag
