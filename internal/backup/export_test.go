package backup

// The tests sign archives that Berth would never write.
var (
	NewSigner = newSigner
	Trailer   = trailer
)
