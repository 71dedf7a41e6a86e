"""`infuse serve` with TLS and a password."""

import subprocess
import urllib.error
import urllib.request

from serve_harness import ServerTest, servers

PASSWORD = "hunter2 & co"


class Security(ServerTest):
    def run_tool(self, *command):
        subprocess.run(command, cwd=self.directory, check=True, capture_output=True)

    def make_certificate(self, name, *options):
        self.run_tool("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj", f"/CN={name}",
                      "-keyout", f"{name}.key", "-out", f"{name}.crt", *options)

    def start_secure_broker(self, *settings):
        """The test's own client keeps a plain listener."""
        self.make_certificate("authority")
        signed = ["-CA", "authority.crt", "-CAkey", "authority.key"]
        self.make_certificate("broker", *signed, "-addext", f"subjectAltName=IP:{servers.LOOPBACK}")
        self.make_certificate("client", *signed)
        self.run_tool("mosquitto_passwd", "-c", "-b", "passwords", "checker", PASSWORD)
        self.port = servers.free_port()
        files = {"cafile": "authority.crt", "certfile": "broker.crt", "keyfile": "broker.key", "password_file": "passwords"}
        self.start_broker(f"listener {self.port} {servers.LOOPBACK}", *(f"{word} {self.directory / name}" for word, name in files.items()), *settings)
        return f"mqtts://checker@{servers.LOOPBACK}:{self.port}"

    def assert_works(self, server):
        self.client.heard.clear()
        self.client.send("rooms/attic", '{"celsius": 20}' + " " * 100_000)
        for _ in range(500):
            self.client.send("rooms/attic", {"celsius": 40})
        self.await_objects("infuse/clean/", 501)
        shown = [server.log(), *(servers.get(server.port, path) for path in ["/", "/alarms", "/metrics", "/healthz"])]
        server.stop()
        self.assertNotIn("hunter", "".join(shown))
        self.assertFalse([path for path in (self.directory / "state").iterdir() if b"hunter" in path.read_bytes()])

    def assert_refused(self, words, *options, **others):
        server = self.make_server(*options, **others)
        server.launch()
        server.await_log("cannot reach the broker")
        server.stop()
        self.assertRegex(server.log(), words)
        self.assertNotIn("hunter", server.log())

    def test_tls_and_a_password(self):
        url = self.start_secure_broker()
        trusting = ["--mqtt-ca", "authority.crt"]
        right = {"INFUSE_MQTT_PASSWORD": PASSWORD}
        self.assert_works(self.serve(*trusting, url=url, environment=right))
        self.assert_works(self.serve(*trusting, "--mqtt-password-file", self.write("secret", f"\ufeff{PASSWORD}\r\n"), url=url))
        self.assert_works(self.serve(url=url, environment=right | {"SSL_CERT_FILE": str(self.directory / "authority.crt")}))
        self.assertEqual((self.directory / "state").stat().st_mode & 0o077, 0)

        self.assert_refused("Not authorized", *trusting, url=url, environment={"INFUSE_MQTT_PASSWORD": "hunter3"})
        self.assert_refused("certificate verify failed", url=url, environment=right)
        self.assert_refused("host name verification failed", *trusting, url=url.replace(servers.LOOPBACK, "localhost"), environment=right)

        result = self.infuse("serve", "r.rules", "--state", "state", "--mqtt", url.replace("checker", "checker:hunter2"))
        self.assert_error(result, "INFUSE_MQTT_PASSWORD")
        self.assertNotIn("hunter", result.stderr)

    def test_it_stops_cleanly_while_both_connections_set_up_tls(self):
        url = self.start_secure_broker()
        for _ in range(15):
            self.assert_refused("certificate verify failed", url=url)

    def test_a_certificate_of_its_own(self):
        url = self.start_secure_broker("require_certificate true", "use_identity_as_username true")
        self.assert_works(self.serve("--mqtt-ca", "authority.crt", "--mqtt-cert", "client.crt", "--mqtt-key", "client.key", url=url))

    def test_the_web_server_only_reads(self):
        server = self.serve()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for method, path, status in [("POST", "/alarms", 405), ("DELETE", "/", 405), ("GET", "/r.rules", 404)]:
            with self.subTest(method), self.assertRaises(urllib.error.HTTPError) as answer:
                opener.open(urllib.request.Request(f"http://{servers.LOOPBACK}:{server.port}{path}", method=method))
            self.assertEqual(answer.exception.code, status)
