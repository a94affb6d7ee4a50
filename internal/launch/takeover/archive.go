package takeover

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
)

// Pack returns the libraries as one file, for a host that lacks them.
func (l Libraries) Pack() ([]byte, error) {
	var packed bytes.Buffer
	archive, files := zip.NewWriter(&packed), os.DirFS(string(l))
	add := func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if target, err := fs.Stat(files, name); err != nil || target.IsDir() { // or a link to one
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = member.Write(content)
		}
		return err
	}
	for _, root := range []string{"libmpi_abi.so.1", "navette"} {
		if err := fs.WalkDir(files, root, add); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

// Unpack writes what Pack has returned into a new directory.
func Unpack(packed []byte, dir string) (Libraries, error) {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err == nil {
		err = os.CopyFS(dir, archive)
	}
	if err != nil {
		return "", err
	}
	return at(dir)
}
