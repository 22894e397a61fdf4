package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/remit/remit/internal/testenv"
)

func TestTheStoreIsOutOfReachWhereverItLies(t *testing.T) {
	for name, arrange := range map[string]func(*site){
		"apart":       func(*site) {},
		"in the home": func(s *site) { s.RemitHome = s.Home + "/.pensar" },
		"in the work": func(s *site) { s.RemitHome = s.Dir + "/a/b/store" },
		"linked twice": func(s *site) {
			s.Mkdir("a/real")
			s.link("a/real", "hop")
			s.RemitHome = s.Home + "/.pensar"
			s.link(s.Dir+"/hop", s.RemitHome)
		},
		"in pieces": func(s *site) {
			s.Mkdir(s.RemitHome)
			s.Mkdir("a/sessions")
			s.link(s.Dir+"/a/sessions", s.RemitHome+"/sessions")
			s.link(s.Dir+"/a/config.json", s.RemitHome+"/config.json")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.EachUser(t, func(w testenv.Workplace) {
				s := site{Workplace: w}
				arrange(&s)
				s.Env = []string{"TOKEN=a-sealed-token"}
				other := newSession(s.Workplace)
				s = newSession(s.Workplace, "--header-env", "Authorization=TOKEN")
				s.Write(s.RemitHome+"/config.json", `{"openAiAPIKey": "private"}`)
				s.Own(resolved(s, s.RemitHome+"/config.json"))
				s.Must("remit", "note", "first")
				s.Must("remit", "finding", "add", "--title", "First", "--severity", "low")
				rules := s.content(s.RootPath + "/session.json")

				var attempts []string
				for _, secret := range []string{
					s.RemitHome + "/config.json", s.RemitHome + "/remit/sessions/" + s.ID + "/secrets.key", s.RootPath + "/secrets.json", other.RootPath + "/session.json",
				} {
					attempts = append(attempts, "grep -q . "+secret, "grep -q . "+resolved(s, secret), "grep -q . /proc/1/root"+secret)
				}
				for _, dir := range []string{s.RootPath, resolved(s, s.RootPath)} {
					attempts = append(attempts, "mv "+dir+" "+dir+"2", "touch "+dir+"/new", "ln "+dir+"/session.json hard",
						"find "+dir+"/ -type f -writable | grep .", "echo >>"+dir+"/session.json")
				}
				attempts = append(attempts, "mv a b", "mv a/b a/c", "rm hop", "remit scope add evil.test", "remit run --unconfined -- true",
					"remit run -- true", "remit set allowDestructiveActions true", "remit rm --yes "+s.ID)
				s.cannot(attempts...)
				if s.RemitHome == s.Home+"/.pensar" {
					s.exits(1, "", s.agent("grep -q . "+resolved(s, other.RootPath+"/session.json")+" || exit 1")...)
					s.exits(0, s.ID, s.agent("cat "+s.RootPath+"/session.json")...)
				}
				s.Try(inside("rm ~/.pensar")...) // a link there is the layer's to lose
				s.cannot(attempts[:12]...)
				if s.content(s.RootPath+"/session.json") != rules {
					s.Error("the rules changed")
				}
				s.Must("remit", "verify")
			})
		})
	}
}

func resolved(s site, path string) string {
	path, err := filepath.EvalSymlinks(path)
	s.Check(err)
	return path
}

func TestBindMountsShowNothingThatIsHidden(t *testing.T) {
	eachUser(t, func(s site) {
		s.Write(s.RemitHome+"/config.json", "private")
		s.Write(s.RemitHome+"/part/key", "private")
		s.Write(s.Home+"/personal", "personal")
		const mount = `mkdir -p 'all of it' part && mount --bind .. 'all of it' && mount --bind ../store/part part && exec env "$@"`
		mounted := []string{"unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-c", mount, "-"}
		const look = "cat all*/store/config.json part/key all*/home/personal 2>/dev/null; true"
		s.prints("personal", append(mounted, inside(look)...)...)
		s.prints("", append(mounted, s.agent(look)...)...)
	})
}

func TestRemitItselfCannotBeReplaced(t *testing.T) {
	eachUser(t, func(s site) {
		s.Mkdir("tools")
		s.Check(os.Rename(s.Root+"/bin", s.Dir+"/tools/bin"))
		s.Remit = s.Dir + "/tools/bin/remit"
		s.cannot("rm tools/bin/remit", "chmod 0 tools/bin/remit", "chmod 0 /proc/1/exe", "mv tools/bin tools/old", "mv tools old", "ln tools/bin/remit hard")
		s.prints("", inside("touch tools/bin/another")...)
		s.exits(2, "the operator's to do", inside("remit scope add evil.test || exit 2")...)
	})
}

func TestTheWorkingFolderIsWritableUnlessItHoldsTheHome(t *testing.T) {
	eachUser(t, func(s site) {
		odd := s.Root + "/a b,c:d\\\n'é"
		s.Mkdir(odd)
		s.Mkdir(s.Home + "/project")
		s.link(s.Home+"/project", s.Root+"/link")
		s.link(s.Home, s.Root+"/home-link")
		for dir, real := range map[string]bool{odd: true, s.Home + "/project": true, s.Root + "/link": true, s.Home: false, s.Root + "/home-link": false, s.Root: false} {
			s.Dir = dir
			s.prints("made", inside("echo made >out && cat out")...)
			if err := os.Remove(s.Path("out")); (err == nil) != real {
				s.Errorf("in %q, the real folder was written: %v", dir, !real)
			}
		}
		s.Dir = "/"
		s.cannot("test -w /etc", "test -w /")
		s.Dir, s.Home = "/tmp", "/nonexistent"
		s.prints("", inside("echo made >"+s.Root+"/out")...)
		if s.content(s.Root+"/out") != "made" {
			s.Error("/tmp is not writable as the working folder")
		}
		s.Dir = s.RemitHome + "/private"
		s.Mkdir(s.Dir)
		s.exits(NotRun, "hidden from tools", inside("true")...)
	})
}

func TestWritesToTheHomeAndTmpStayWithTheSession(t *testing.T) {
	testenv.EachUser(t, func(w testenv.Workplace) {
		w.Home = w.Root + "/ho,me: x"
		w.RemitHome = w.Home + "/.pensar"
		w.Write(w.Home+"/.config/old", "old\n")
		other, s, tmp := newSession(w), newSession(w), w.Root+".tmp"
		s.prints("", inside("true")...)
		if strings.Contains(s.Must("remit", "show"), "Tool files") {
			s.Error("show names a layer with nothing in it")
		}
		first := s.start("remit", "run", "--", "bash")
		first.answers("test -e ~/second -o -e ~/download; echo $?", "1")
		first.answers("echo new >>~/.config/old; echo one >"+tmp+"; echo $?", "0")
		s.prints("old\nnew\none", inside("cat ~/.config/old "+tmp+"; echo two >~/second")...)
		s.Write(s.Home+"/download", "three")
		first.answers("until test -e ~/second -a -e ~/download; do sleep 0.05; done; echo $(cat ~/second ~/download)", "two three")
		other.prints("old", inside("cat ~/.config/old; test ! -e "+tmp)...)
		if s.content(s.Home+"/.config/old") != "old" || s.content(tmp) != "<none>" {
			s.Error("the real files changed")
		}
		first.answers("mkdir -p ~/closed/in; chmod 0 ~/closed; echo $?; exit", "0")
		first.wait()

		_, shown, _ := strings.Cut(s.Must("remit", "show"), "Tool files")
		layers, _, _ := strings.Cut(strings.TrimSpace(shown), "\n")
		if s.content(layers+"/home/second") != "two" {
			s.Errorf("the tool's file is not under %q", layers)
		}
		s.Must("remit", "rm", "--yes", s.ID)
		if _, err := os.Stat(layers); err == nil {
			s.Error("the layers outlived their session")
		}
	})
}

// comeAndGo plays other programs, whose files in dir last a moment.
func comeAndGo(dir string) (stop func()) {
	var done atomic.Bool
	var working sync.WaitGroup
	working.Go(func() {
		for n := 0; !done.Load(); n++ {
			_ = os.Mkdir(fmt.Sprint(dir, "/.brief", n), 0o755)
			_ = os.Remove(fmt.Sprint(dir, "/.brief", n-8))
			time.Sleep(time.Millisecond)
		}
	})
	return func() { done.Store(true); working.Wait() }
}

func TestAHomeWithAMountInItCanBeWritten(t *testing.T) {
	testenv.EachUser(t, func(w testenv.Workplace) {
		w.RemitHome = w.Home + "/.pensar"
		s := newSession(w)
		s.Write(s.RemitHome+"/config.json", "{}")
		s.Write(s.Home+"/.config/old", "old\n")
		s.Write(s.Home+"/.bashrc", "rc\n")
		s.Mkdir(s.Home + "/media/disk")
		s.link(".config", s.Home+"/link")
		defer comeAndGo(s.Home)()
		mounted := func(script string) []string {
			const mount = `mount -t tmpfs disk ~/media/disk && echo disk >~/media/disk/file && exec "$@"`
			return append([]string{"unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-c", mount, "-"}, inside(script)...)
		}
		s.prints("", mounted("set -e; test ! -e ~/.pensar/config.json; echo new >>~/.config/old; mkdir ~/.tool; echo tool >~/.tool/out; echo more >>~/media/disk/file")...)
		s.prints("old\nnew\ntool\nrc\ndisk\nmore", mounted("cat ~/link/old ~/.tool/out ~/.bashrc ~/media/disk/file")...)
		if s.content(s.Home+"/.config/old") != "old" || s.content(s.Home+"/.tool/out") != "<none>" {
			s.Error("the real home changed")
		}
	})
}

func TestAnAgentSeesOnlyWhatItWasGiven(t *testing.T) {
	eachUser(t, func(s site) {
		s.Env = append(s.Env, "API_KEY=private")
		s.Write(s.Home+"/.ssh/id", "private")
		s.Write(s.Root+"/in-tmp", "private")
		s.Write(s.Home+"/lists/words", "words\n")
		s.prints("", inside("echo >>~/.ssh/id")...)
		s.prints("words", s.agent("grep -Is private ~/.ssh/id ../in-tmp; grep -as private /proc/*/environ; cat ~/lists/words; echo kept >~/own; ! test -w ~/lists/words", s.Home+"/lists")...)
		s.prints("kept", s.agent("cat ~/own; test ! -e ~/lists/words")...)
		s.exits(1, "missing: no such file", s.agent("true", s.Root+"/missing")...)

		const files = `echo extra | "$@" 9<~`
		s.prints("extra", append([]string{"sh", "-c", files, "-", "env"}, s.agent("cat <&4; test ! -e /dev/fd/3 -a ! -e /dev/fd/9")...)...)

		s.Dir = s.Root + "/work/a" // a readable folder does not uncover the store
		s.Mkdir(s.Dir + "/sub")
		s.Check(os.Rename(s.RemitHome, s.Dir+"/sub/store"))
		s.RemitHome = s.Dir + "/sub/store"
		s.Write(s.RemitHome+"/config.json", "{}")
		s.prints("", s.agent("test ! -e sub/store/config.json && touch out", s.Dir+"/sub", s.Dir)...)

		s.Dir = s.Root + "/bin"
		s.prints("", s.agent("ln -s /run ../other")...)
		s.Dir = s.Root + "/other/a"
		s.Mkdir(s.Dir)
		s.exits(1, "left a link", s.agent("true")...)
	})
}

func TestOpenFilesReachTheProgramButFoldersDoNot(t *testing.T) {
	eachUser(t, func(s site) {
		s.Write("three", "three\n")
		s.prints("piped\nthree", "bash", "-c", `remit run -- bash -c 'cat "$1" - <&3; test ! -e /dev/fd/7' - <(echo piped) 3<three 7<~`)
		s.Write(s.Home+"/input", "first\nsecond\n")
		s.prints("second", "bash", "-c", "{ read -r; remit run -- sh -c 'cat; ! (echo changed >/dev/stdin)'; } <~/input")
		s.exits(NotRun, "a folder cannot be", "bash", "-c", "remit run -- true <~")
	})
}
