# `make -f check.mk` fails if a request turns off TLS verification. Status 1 is "no hit"; 2 is a failed search.
.PHONY: no-insecure-requests
no-insecure-requests:
	@siftline --no-messages -t py --ast 'requests.$$METHOD($$$$$$, verify=False)'; test $$? -eq 1
