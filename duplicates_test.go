package remit_test

import (
	"fmt"
	"testing"

	"github.com/remit/remit"
)

func TestLikelyDuplicatesComeLikeliestFirst(t *testing.T) {
	r := newRecord(t)
	add := func(title, endpoint, cwe string) remit.Finding {
		return r.add(remit.Finding{Title: title, Severity: remit.High, Endpoint: endpoint, CWE: cwe})
	}
	add("Stored XSS in the profile", "https://app.test/users/17", "CWE-79")
	add("Anyone can read any order", "https://app.test/orders/17", "CWE-639")
	titled := add("IDOR in user profiles", "", "")
	placed := add("Broken access control", "GET https://app.test/users/17", "639")
	both := add("User profile IDOR", "/users/{id}", "CWE-639")
	f := add("IDOR in the user profile", "https://app.test/users/18", "CWE-639")
	r.equal(got(r.LikelyDuplicates(f)), []remit.Finding{both, titled, placed})

	for i := range 6 {
		add(f.Title, fmt.Sprint("/other", i), "")
	}
	r.equal(len(got(r.LikelyDuplicates(f))), 5)
	r.equal(got(r.LikelyDuplicates(remit.Finding{Title: "Weak TLS", Endpoint: f.Endpoint})), []remit.Finding{})
}

func TestLikelyDuplicatesSeeAHandEditAtOnce(t *testing.T) {
	r := newRecord(t)
	other := r.add(remit.Finding{Title: "Weak TLS", Severity: remit.Low})
	f := r.add(remit.Finding{Title: "Open redirect", Severity: remit.Low})
	r.replace(other.Path, other.Title, f.Title)
	other.Title = f.Title
	r.equal(got(r.LikelyDuplicates(f)), []remit.Finding{other})
}
